using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Mockingbird.Core
{
    /// <summary>Writes msgpack, in its shortest forms, into one buffer that is used again and again.</summary>
    internal sealed class Packer
    {
        public byte[] Buffer { get; private set; } = new byte[256];
        public int Length { get; private set; }

        public Packer Clear()
        {
            Length = 0;
            return this;
        }

        /// <summary>Starts a pipe message, with room for its length and with its type as the first field.</summary>
        public Packer Message(string type, int otherFields)
        {
            Clear().Take(Frames.Prefix);
            return Map(1 + otherFields).Text("type").Text(type);
        }

        /// <summary>Adds a key to the message, beyond those that were counted ahead.</summary>
        public Packer Field(string key)
        {
            const int tag = Frames.Prefix;
            if (Buffer[tag] == 0x8f) // the shortest form is full, so make room for two bytes of count
            {
                Take(2);
                Array.Copy(Buffer, tag + 1, Buffer, tag + 3, Length - tag - 3);
                (Buffer[tag], Buffer[tag + 1], Buffer[tag + 2]) = (0xde, 0, 15);
            }
            Buffer[Buffer[tag] == 0xde ? tag + 2 : tag]++;
            return Text(key);
        }

        public Packer Nil() => Tagged(0xc0);

        public Packer Flag(bool on) => Tagged(on ? 0xc3 : 0xc2);

        public Packer Map(int count) => count < 16 ? Tagged(0x80 | count) : Sized(0xde, count, 2);

        public Packer List(int count) => count < 16 ? Tagged(0x90 | count) : Sized(0xdc, count, 2);

        /// <summary>The bridge has no negative whole numbers to send.</summary>
        public Packer Whole(long number) => number < 128 ? Tagged((int)number) : Sized(0xcc, number, 1);

        public Packer Number(float number) => Double(AsTyped(number));

        public Packer Double(double number) => Tagged(0xcb, BitConverter.DoubleToInt64Bits(number), sizeof(double));

        /// <summary>Widens 0.02f to 0.02, not to 0.019999999552965164.</summary>
        public static double AsTyped(float number) => Math.Abs(number) < 1e28f ? (double)(decimal)number : number;

        public Packer Text(string text)
        {
            int size = Encoding.UTF8.GetByteCount(text);
            _ = size < 32 ? Tagged(0xa0 | size) : Sized(0xd9, size, 1);
            Take(size);
            Encoding.UTF8.GetBytes(text, 0, text.Length, Buffer, Length - size);
            return this;
        }

        public Packer Bytes(ReadOnlySpan<byte> bytes)
        {
            bytes.CopyTo(Bin(bytes.Length));
            return this;
        }

        /// <summary>Room for a bin, to be filled before anything else is packed.</summary>
        public Span<byte> Bin(int size) => Sized(0xc4, size, 1).Take(size);

        /// <summary>As little-endian float32, which is how every platform of Unity's holds them.</summary>
        public Packer Floats(ReadOnlySpan<float> numbers) => Bytes(MemoryMarshal.AsBytes(numbers));

        /// <summary>Each tag of a family follows the last, and its size field is twice as wide.</summary>
        Packer Sized(int tag, long size, int width)
        {
            for (; width < 8 && size >> (8 * width) != 0; width *= 2) tag++;
            return Tagged(tag, size, width);
        }

        Packer Tagged(int tag, long bits = 0, int width = 0)
        {
            Span<byte> room = Take(1 + width);
            room[0] = (byte)tag;
            for (int place = width; place > 0; place--, bits >>= 8) room[place] = (byte)bits;
            return this;
        }

        Span<byte> Take(int size)
        {
            if (Length + size > Buffer.Length)
            {
                var larger = new byte[2 * (Length + size)];
                Buffer.CopyTo(larger, 0);
                Buffer = larger;
            }
            Length += size;
            return Buffer.AsSpan(Length - size, size);
        }
    }
}
