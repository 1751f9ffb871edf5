//! The mutable commands of command buffers, and updates to them.

use clrr_format::api::{Arg, Function, Kind, Setting, Update};
use clrr_format::{Call, Handle, Value};

use super::arguments::{pair, too_short};
use super::frame::Frame;
use super::{Player, Skip, Tried};
use crate::worker::driver::Object;

impl Player<'_> {
    /// Takes the commands that a call has put in `buffer`, or copied there.
    pub(super) fn commands_made(&mut self, call: &Call, buffer: Handle, frame: &Frame) {
        let (command, object) = (
            call.named_output(Arg::mutable_handle).handle(),
            frame.output(Arg::mutable_handle),
        );
        self.objects.adopt_command(
            buffer,
            command,
            Object(object),
            call.named(Arg::kernel).handle(),
        );
        let Some(position) = call.function.position(Arg::handles_ret) else {
            return;
        };
        let copies = call.output(position).handles().zip(frame.slot(position));
        for ((copy, &object), original) in copies.zip(call.named(Arg::handles).handles()) {
            let kernel = self.objects.ancestor(original, Kind::Kernel);
            self.objects
                .adopt_command(buffer, copy, Object(object), kernel);
        }
    }

    pub(super) fn updates(
        &mut self,
        call: &Call,
        position: usize,
        count: usize,
        frame: &mut Frame,
    ) -> Tried<()> {
        let value = call.arg(position);
        let updates = Update::all_in(&self.trace.content(value)?).filter(|all| all.len() == count);
        let mut configs = Vec::new();
        for update in updates.ok_or_else(|| too_short(value))? {
            let [arguments, pointers, infos] =
                update.settings.each_ref().map(|list| list.len() as u64);
            let numbers = [arguments, pointers, infos, update.work_dim.into()];
            let command = self.objects.get(update.command, Kind::MutableCommand)?;
            let kernel = self.objects.ancestor(update.command, Kind::Kernel);
            let mut config = vec![command.0, pair(&numbers, 0), pair(&numbers, 2)];
            for (setter, settings) in Update::SETTERS.into_iter().zip(update.settings) {
                let mut list = Vec::new();
                for setting in settings {
                    list.extend(self.setting_words(call, setter, kernel, setting, frame)?);
                }
                config.push(if list.is_empty() {
                    0
                } else {
                    frame.nest(&list)
                });
            }
            for sizes in &update.sizes {
                config.push(match sizes {
                    Value::Null => 0,
                    Value::List(list) if update.work_dim <= 3 => {
                        frame.nest(&[list, &[0; 3][..]].concat())
                    }
                    _ => return Err(too_short(sizes)),
                });
            }
            configs.push(frame.nest(&config));
        }
        frame.list(position, &configs, 0);
        Ok(())
    }

    /// Prepares it as a call of `setter`, so that it is translated and checked as one.
    fn setting_words(
        &mut self,
        call: &Call,
        setter: Function,
        kernel: Handle,
        setting: Setting,
        frame: &mut Frame,
    ) -> Tried<[u64; 3]> {
        let has_size = setter != Function::clSetKernelArgSVMPointer;
        let mut args = vec![Value::Handle(kernel), Value::Int(setting.key.into())];
        args.extend(has_size.then_some(Value::Int(setting.size)));
        args.push(setting.value);
        let single = Call {
            function: setter,
            args,
            outputs: Vec::new(),
            ..*call
        };
        let mut own = Frame::default();
        self.prepare(&single, &mut own)?;
        let [_, key, size, pointer, ..] = own.words;
        Ok(match (has_size, pointer) {
            (false, _) => [key, setting.size, own.words[2]],
            (true, 0) => [key, size, 0],
            (true, _) => [key, size, frame.nest(own.slot(3))],
        })
    }

    /// Records a command, or otherwise changes a command buffer.
    pub(super) fn change_command_buffer(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let status = match call.function {
            Function::clUpdateMutableCommandsKHR_early => Err(Skip::Cannot(
                "the trace does not hold updates for so early a version of cl_khr_command_buffer"
                    .into(),
            )),
            _ => self.set(call, frame),
        };
        let buffer = call.arg(0).handle();
        match status {
            Ok(opencl_sys::CL_SUCCESS) => self.commands_made(call, buffer, frame),
            // Without the change, it could run on memory that the application has since freed.
            Err(_) if call.succeeded() => self.objects.forget(buffer),
            _ => {}
        }
        status
    }
}
