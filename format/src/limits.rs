//! The limits of the format. The reader refuses what is past them; the writer stays within them.

const MIB: usize = 1 << 20;

/// Content longer than this is stored as a blob.
pub const INLINE: usize = 1024;
/// One piece of a blob.
pub const PIECE: usize = MIB;
/// One chunk, decompressed, and so one record.
pub const CHUNK: usize = 8 * MIB;
/// The entries of one list argument.
pub const LIST: usize = 1 << 18;
/// One source, log or binary, and one build with all its headers.
pub const TEXT: usize = 256 * MIB;
/// The chunks that are open at once while one process is read, one for each stream, and the
/// records decoded from them.
pub const OPEN_CHUNKS: usize = 512 * MIB;
/// How many times its own size a trace's records may decompress to, beyond one [`CHUNK`].
pub const EXPANSION: u64 = 200;
/// The memory for one outline, and again for the processes and for the list of builds.
pub const HELD: usize = 256 * MIB;
/// The processes of one trace, and the streams of one process.
pub const STREAMS: usize = 1 << 16;
