use std::collections::BTreeMap;

use prost::Message;

use crate::support::*;

#[derive(Message)]
struct Timeline {
    #[prost(message, repeated, tag = "1")]
    packets: Vec<Packet>,
}

#[derive(Message)]
struct Packet {
    #[prost(uint32, tag = "10")]
    sequence: u32,
    #[prost(message, tag = "11")]
    event: Option<Event>,
    #[prost(message, tag = "60")]
    track: Option<Track>,
}

#[derive(Message)]
struct Event {
    #[prost(int32, tag = "9")]
    kind: i32,
    #[prost(string, tag = "23")]
    name: String,
}

#[derive(Message)]
struct Track {
    #[prost(bytes, optional, tag = "3")]
    process: Option<Vec<u8>>,
}

#[test]
fn each_call_is_a_slice_on_its_thread() {
    let dir = Scratch::new();
    let script = r#""$0" && "$1" -Dadd=renamed"#;
    let both = dir
        .command("sh")
        .args(["-c", script])
        .arg(program("user_event"))
        .arg(program("job"));
    let calls = both
        .recorded("t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(1)
        .own_call_count();
    dir.clrr("export t.cltrace --as perfetto -o t.pftrace")
        .run()
        .exits(0);

    let packets = Timeline::decode(&dir.read_bytes("t.pftrace")[..])
        .unwrap()
        .packets;
    let tracks = packets.iter().filter_map(|packet| packet.track.as_ref());
    assert_eq!(tracks.filter(|track| track.process.is_some()).count(), 2);
    let (mut begun_and_ended, mut names) = (BTreeMap::<u32, [u64; 2]>::new(), Vec::new());
    for packet in &packets {
        if let Some(Event {
            kind: kind @ (1 | 2),
            name,
        }) = &packet.event
        {
            begun_and_ended.entry(packet.sequence).or_default()[*kind as usize - 1] += 1;
            names.push(name.as_str());
        }
    }
    assert_eq!(begun_and_ended.len(), 3);
    assert!(
        begun_and_ended
            .values()
            .all(|[begun, ended]| begun == ended)
    );
    assert_eq!(
        begun_and_ended
            .values()
            .map(|[begun, _]| begun)
            .sum::<u64>(),
        calls
    );
    assert!(
        names.contains(&"clCreateKernel: CL_INVALID_KERNEL_NAME"),
        "{names:?}"
    );
}
