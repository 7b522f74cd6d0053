using System;
using System.IO;
using System.Threading;

namespace Mockingbird.Core
{
    /// <summary>One end of a pipe of the system's own. IL2CPP's FileStream takes only handles that it opened.</summary>
    internal abstract class NativePipe : Stream
    {
        int closed;

        public override bool CanRead => true;
        public override bool CanWrite => true;
        public override bool CanSeek => false;
        public override long Length => throw new NotSupportedException();
        public override long Position { get => Length; set => throw new NotSupportedException(); }

        /// <summary>Returns how many bytes were moved: 0 or less once the other end has closed.</summary>
        protected abstract int Move(ref byte first, int count, bool writing);

        protected abstract void Release();

        public override int Read(byte[] buffer, int offset, int count) =>
            closed == 1 || count == 0 ? 0 : Math.Max(Move(ref buffer[offset], count, writing: false), 0);

        public override void Write(byte[] buffer, int offset, int count)
        {
            for (int end = offset + count, written; offset < end; offset += written)
            {
                written = closed == 1 ? 0 : Move(ref buffer[offset], end - offset, writing: true);
                if (written <= 0) throw new IOException("The pipe is closed.");
            }
        }

        public override void Flush() { }

        public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

        public override void SetLength(long value) => throw new NotSupportedException();

        protected override void Dispose(bool disposing)
        {
            // Only once: by a second time, its number could be another file's.
            if (Interlocked.Exchange(ref closed, 1) == 0) Release();
        }
    }
}
