using System;
using System.IO;
using System.Text;

namespace Mockingbird.Core
{
    /// <summary>
    /// A msgpack value, read where it lies, so that a reply costs no allocation. A key that is missing reads as nil,
    /// and nil as an empty text, bin or list. Bytes that make no sense throw InvalidDataException.
    /// </summary>
    internal readonly ref struct Value
    {
        enum Kind { Nil, Flag, Unsigned, Signed, Float, Text, Bytes, Extension, List, Map }

        readonly Kind kind;
        readonly long size; // bytes of payload, or entries of a list or map
        // From the payload to the end of the message. Not a ReadOnlySpan, whose indexer Debian's Mono fails to find.
        readonly Span<byte> rest;

        public Value(Span<byte> bytes)
        {
            if (bytes.IsEmpty) throw Malformed();
            int tag = bytes[0], sizeWidth;
            (kind, sizeWidth, size) = tag switch
            {
                <= 0x7f or >= 0xe0 => (Kind.Signed, -1, 1), // the tag is its own payload
                <= 0x8f => (Kind.Map, 0, tag & 15),
                <= 0x9f => (Kind.List, 0, tag & 15),
                <= 0xbf => (Kind.Text, 0, tag & 31),
                0xc0 => (Kind.Nil, 0, 0),
                0xc1 => throw Malformed(),
                <= 0xc3 => (Kind.Flag, -1, 1),
                <= 0xc6 => (Kind.Bytes, 1 << (tag - 0xc4), 0),
                <= 0xc9 => (Kind.Extension, 1 << (tag - 0xc7), 1),
                <= 0xcb => (Kind.Float, 0, 4 << (tag - 0xca)),
                <= 0xcf => (Kind.Unsigned, 0, 1 << (tag - 0xcc)),
                <= 0xd3 => (Kind.Signed, 0, 1 << (tag - 0xd0)),
                <= 0xd8 => (Kind.Extension, 0, 1 + (1 << (tag - 0xd4))),
                <= 0xdb => (Kind.Text, 1 << (tag - 0xd9), 0),
                <= 0xdd => (Kind.List, 2 << (tag - 0xdc), 0),
                _ => (Kind.Map, 2 << (tag - 0xde), 0),
            };
            if (bytes.Length < 1 + sizeWidth) throw Malformed();
            if (sizeWidth > 0) size += BigEndian(bytes.Slice(1, sizeWidth));
            rest = bytes.Slice(1 + sizeWidth);
            if (size > rest.Length) throw Malformed();
        }

        public bool IsNil => kind == Kind.Nil;

        public bool Flag => !IsNil && Payload(Kind.Flag)[0] == 0xc3;

        public string Text => Encoding.UTF8.GetString(Payload(Kind.Text));

        public Span<byte> Bytes => Payload(Kind.Bytes);

        public int Count => kind == Kind.List || IsNil ? (int)size : throw Malformed();

        public double Number
        {
            get
            {
                if (kind is not (Kind.Unsigned or Kind.Signed or Kind.Float)) throw Malformed();
                long bits = BigEndian(Payload(kind));
                int unused = 64 - 8 * (int)size;
                if (kind == Kind.Unsigned) return (ulong)bits;
                if (kind == Kind.Signed) return (bits << unused) >> unused;
                return size == 4 ? BitConverter.Int32BitsToSingle((int)bits) : BitConverter.Int64BitsToDouble(bits);
            }
        }

        public Value this[string key]
        {
            get
            {
                if (kind != Kind.Map) throw Malformed();
                Span<byte> bytes = rest;
                for (long entry = 0; entry < size; entry++)
                {
                    Span<byte> value = Skip(bytes);
                    if (new Value(bytes).Is(key)) return new Value(value);
                    bytes = Skip(value);
                }
                return default;
            }
        }

        public Value Nth(int index)
        {
            foreach (Value item in this)
            {
                if (index-- == 0) return item;
            }
            throw Malformed();
        }

        /// <summary>The msgpack value inside an extension of this type.</summary>
        public Value Extension(int type) =>
            kind == Kind.Extension && rest[0] == type ? new Value(Payload(kind).Slice(1)) : throw Malformed();

        /// <summary>Whether this is that ASCII word.</summary>
        public bool Is(string word)
        {
            if (kind != Kind.Text || size != word.Length) return false;
            for (int place = 0; place < word.Length; place++)
            {
                if (rest[place] != word[place]) return false;
            }
            return true;
        }

        /// <summary>A list of numbers. Unlike the rest, this allocates.</summary>
        public float[] Numbers()
        {
            var (numbers, index) = (new float[Count], 0);
            foreach (Value number in this) numbers[index++] = (float)number.Number;
            return numbers;
        }

        public Items GetEnumerator() => new Items(rest, Count);

        public ref struct Items
        {
            Span<byte> next;
            int left;

            public Items(Span<byte> first, int count)
            {
                next = first;
                left = count;
                Current = default;
            }

            public Value Current { get; private set; }

            public bool MoveNext()
            {
                if (left-- <= 0) return false;
                Current = new Value(next);
                next = Skip(next);
                return true;
            }
        }

        Span<byte> Payload(Kind wanted) =>
            kind == wanted || IsNil ? rest.Slice(0, (int)size) : throw Malformed();

        /// <summary>The bytes after the first value. It counts instead of recursing, so depth is no danger.</summary>
        static Span<byte> Skip(Span<byte> bytes)
        {
            for (long pending = 1; pending > 0; pending--)
            {
                var value = new Value(bytes);
                bytes = value.rest;
                if (value.kind == Kind.Map) pending += 2 * value.size;
                else if (value.kind == Kind.List) pending += value.size;
                else bytes = bytes.Slice((int)value.size);
            }
            return bytes;
        }

        static long BigEndian(Span<byte> bytes)
        {
            long bits = 0;
            foreach (byte part in bytes) bits = bits << 8 | part;
            return bits;
        }

        static Exception Malformed() => new InvalidDataException("A message is not the msgpack that was expected.");
    }
}
