//! The statements of the C program.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bstr::BString;
use clrr_analysis::calls::Calls;
use clrr_analysis::slice::objects;
use clrr_analysis::{Allowance, JudgedBuild, folder_name};
use clrr_format::api::{Arg, Class, Function, ImageKind, Kind, Returns, status_name};
use clrr_format::{Call, Handle, Trace, Value};
use clrr_source::KERNEL_FILE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{DataFiles, new_image};
use super::plan::{Plan, is_supported, reads_back};
use super::syntax::{statement, string, type_of, variable};

pub struct Body<'a> {
    pub trace: &'a Trace,
    pub files: DataFiles<'a>,
    pub text: String,
    pub constants: BTreeMap<&'static str, u64>,
    pub declared: FxHashSet<Handle>,
    pub images: FxHashMap<Handle, ImageKind>,
    /// Of each mapping and allocation.
    pub sizes: FxHashMap<Handle, u64>,
    /// Memory that nothing has written yet. What is read from it is chance.
    pub blank: FxHashSet<Handle>,
    /// The comparisons that wait for their turn.
    pub checks: Vec<String>,
    /// The user events that are not yet set. Another thread set them, so this one cannot wait.
    unset: FxHashSet<Handle>,
    /// By call, the options of each build that has a folder.
    options: FxHashMap<u64, BString>,
    /// By program, the build whose folder has its source.
    sources: FxHashMap<Handle, u64>,
}

impl<'a> Body<'a> {
    /// Also writes the files that the statements read.
    pub fn of(
        trace: &'a Trace,
        builds: &[JudgedBuild],
        plan: &Plan,
        folder: &'a Path,
    ) -> Result<Self> {
        let mut body = Body {
            trace,
            files: DataFiles::new(trace, folder),
            text: String::new(),
            constants: BTreeMap::new(),
            declared: FxHashSet::default(),
            images: FxHashMap::default(),
            sizes: FxHashMap::default(),
            blank: FxHashSet::default(),
            checks: Vec::new(),
            unset: FxHashSet::default(),
            options: FxHashMap::default(),
            sources: FxHashMap::default(),
        };
        let is_planned = |build: &&JudgedBuild| {
            plan.calls
                .binary_search_by_key(&build.call.number, |call| call.number)
                .is_ok()
        };
        body.write_builds(builds.iter().filter(is_planned), folder)?;
        let names = Calls::of(trace, plan.process);
        for call in &plan.calls {
            let is_target = plan.target == Some(call.number);
            let added = match call.function {
                Function::clCreateKernelsInProgram if !is_target => body.add_kernels(call, &names),
                _ => body.add(call, is_target),
            };
            added.with_context(|| {
                format!(
                    "call {} ({}) cannot be written as C",
                    call.number, call.function
                )
            })?;
        }
        Ok(body)
    }

    fn write_builds<'b>(
        &mut self,
        builds: impl Iterator<Item = &'b JudgedBuild<'b>>,
        folder: &Path,
    ) -> Result<()> {
        let mut allowance = Allowance::of(self.trace);
        for recorded in builds {
            let Some(mut build) = self.trace.load_build(recorded)? else {
                continue;
            };
            allowance.take(build.size() as u64)?;
            // These stay programs, as a driver finds them in another way than files.
            build.embedded.clear();
            build.write_folder(&folder.join(folder_name(recorded.call.number)))?;
            self.options
                .insert(recorded.call.number, build.portable().options);
            self.sources.insert(recorded.program, recorded.call.number);
        }
        Ok(())
    }

    pub fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.text, "    {line}");
    }

    pub fn is_held_up(&self) -> bool {
        !self.unset.is_empty()
    }

    pub fn options(&self, call: &Call) -> Result<String> {
        let recorded = call.named(Arg::options);
        let options = self
            .options
            .get(&call.number)
            .cloned()
            .map_or_else(|| self.trace.content(recorded), Ok)?;
        Ok(if options.is_empty() && *recorded == Value::Null {
            "NULL".into()
        } else {
            string(&options)
        })
    }

    pub fn source(&mut self, call: &Call, strings: &Value) -> Result<String> {
        let file = match self.sources.get(&call.result().handle()) {
            Some(build) => string(format!("{}/{KERNEL_FILE}", folder_name(*build)).as_bytes()),
            None => self
                .files
                .packed(&format!("call-{}.cl", call.number), strings)?,
        };
        Ok(self.load(&file, "const char *"))
    }

    /// The variable for a new object. One that a failed call did not make is never used again.
    fn declare(&mut self, handle: Handle, kind: Kind) -> Result<String> {
        let handle = match handle.kind() {
            Some(made) if made == kind => handle,
            _ => Handle::new(kind, (1 << 20) + self.declared.len() as u64),
        };
        ensure!(self.declared.insert(handle), "{handle} is made twice");
        Ok(variable(handle, kind))
    }

    pub fn declare_before(&mut self, handle: Handle, kind: Kind) -> Result<String> {
        let name = self.declare(handle, kind)?;
        self.line(format_args!("{} {name};", type_of(kind)));
        Ok(name)
    }

    /// Drivers make the kernels of a program in different orders, so each is asked for by name.
    fn add_kernels(&mut self, call: &Call, names: &Calls) -> Result<()> {
        call.named_output(Arg::kernels)
            .handles()
            .try_for_each(|kernel| {
                let name = names
                    .kernel_name(kernel)
                    .context("a kernel's name is missing")?;
                let single = Call {
                    function: Function::clCreateKernel,
                    args: vec![
                        call.arg(0).clone(),
                        Value::Bytes(name[..].into()),
                        Value::Opaque,
                    ],
                    outputs: vec![Value::Handle(kernel)],
                    ..*call
                };
                self.add(&single, false)
            })
    }

    fn add(&mut self, call: &Call, is_target: bool) -> Result<()> {
        let function = call.function;
        ensure!(
            is_supported(function),
            "it is no core function, or depends on more than the trace holds"
        );
        if function.class() == Class::Wait && self.is_held_up() {
            ensure!(
                !is_target,
                "it may wait for an event that another thread sets"
            );
            return Ok(());
        }
        if is_target || matches!(function.class(), Class::Build | Class::Launch) {
            self.text += "\n";
        }
        if is_target {
            let ending = call.status.map_or("never returned".into(), |status| {
                format!("gave {}", status_name(status))
            });
            self.line(format_args!(
                "/* In the recording this was call {}, and {ending}. */",
                call.number
            ));
        }
        self.fill_before_unmap(call)?;
        let arguments = self.arguments(call)?;
        let in_folder = self.options.contains_key(&call.number);
        if in_folder {
            self.line(format_args!(
                "enter({});",
                string(folder_name(call.number).as_bytes())
            ));
        }
        let result = self.invoke(call, &arguments, is_target)?;
        if in_folder {
            self.line("enter(\"..\");");
        }
        if function.class() == Class::Build {
            let log = if is_target {
                "print_log"
            } else {
                "if (status != CL_SUCCESS) print_log"
            };
            self.line(format_args!(
                "{log}({});",
                result.as_ref().unwrap_or(&arguments[0])
            ));
        }
        if is_target {
            self.line("if (status != CL_SUCCESS) return 1;");
        } else if call.succeeded() && (function.class() == Class::Build || result.is_some()) {
            self.line("CHECK(status);");
        }
        self.take_note_of(call)
    }

    /// Returns the variable that takes the result, if there is one.
    fn invoke(
        &mut self,
        call: &Call,
        arguments: &[String],
        is_target: bool,
    ) -> Result<Option<String>> {
        let function = call.function;
        let (mut result, mut after) = (None, ";");
        let before = match function.returns() {
            Returns::New(kind) => {
                let name = result.insert(self.declare(call.result().handle(), kind)?);
                format!("{} {name} = {function}", type_of(kind)).replace("* ", "*")
            }
            Returns::Status if is_target || function.class() == Class::Build => {
                format!("status = {function}")
            }
            Returns::Status => {
                after = ");";
                format!("CHECK({function}")
            }
            Returns::Address | Returns::Nothing => function.to_string(),
        };
        self.text += &statement(&before, arguments, after);
        self.text += "\n";
        if let Some(name) = &result
            && function.position(Arg::errcode_ret).is_none()
        {
            self.line(format_args!(
                "status = {name} ? CL_SUCCESS : CL_OUT_OF_RESOURCES;"
            ));
        }
        if is_target {
            self.line("puts(status_name(status));");
        }
        Ok(result)
    }

    fn fill_before_unmap(&mut self, call: &Call) -> Result<()> {
        let written = call.input_attachment();
        if let Some(length) = written
            .content_length()
            .filter(|_| call.function.class() == Class::Unmap)
        {
            ensure!(
                !self.is_held_up(),
                "it writes to a mapping while another thread holds up a queue"
            );
            let pointer = self.pointer(call.named(Arg::ptr), length)?;
            let file = self
                .files
                .packed(&format!("call-{}.bin", call.number), written)?;
            self.line(format_args!("fill({pointer}, {file});"));
        }
        Ok(())
    }

    fn take_note_of(&mut self, call: &Call) -> Result<()> {
        let made = call.result().handle();
        self.images.extend(new_image(call).map(|kind| (made, kind)));
        self.sizes
            .extend(call.named(Arg::size).int().map(|size| (made, size)));
        if !reads_back(call) {
            objects(call).for_each(|object| _ = self.blank.remove(&object));
        }
        let is_view = objects(call).any(|object| object.kind() == Some(Kind::Mem));
        if matches!(made.kind(), Some(Kind::Mem | Kind::Svm))
            && !is_view
            && *call.named(Arg::host_ptr) == Value::Null
        {
            self.blank.insert(made);
        }
        match call.function {
            Function::clCreateUserEvent => _ = self.unset.insert(made),
            Function::clSetUserEventStatus => _ = self.unset.remove(&call.arg(0).handle()),
            _ => {}
        }
        if call.function.class() == Class::Map && call.succeeded() {
            let (seen, mapped) = (
                call.output_attachment(),
                if made == Handle::NULL {
                    call.named(Arg::ptr)
                } else {
                    call.result()
                },
            );
            if let Some(length) = seen.content_length() {
                let file = self
                    .files
                    .packed(&format!("call-{}.bin", call.number), seen)?;
                self.expect(call, &self.pointer(mapped, length)?, &file)?;
            } else {
                let queue = variable(call.arg(0).handle(), Kind::Queue);
                self.checks.push(format!("CHECK(clFinish({queue}));"));
            }
        }
        if !self.is_held_up() {
            std::mem::take(&mut self.checks)
                .iter()
                .for_each(|check| self.line(check));
        }
        Ok(())
    }
}
