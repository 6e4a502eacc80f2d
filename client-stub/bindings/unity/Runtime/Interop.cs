// What the mirrored structs share. Each has the layout of its C namesake and is blittable, so a
// call passes its address and copies nothing.
using System;
using System.Runtime.InteropServices;

#pragma warning disable 169, 649 // C reads and writes these fields.

namespace Dinger
{
    /// <summary>C's one-byte bool. Use it as a bool.</summary>
    public struct Flag
    {
        byte value;

        public static implicit operator bool(Flag flag) => flag.value != 0;
        public static implicit operator Flag(bool set) => new Flag { value = (byte)(set ? 1 : 0) };
        public override string ToString() => (value != 0).ToString();
    }

    /// <summary>The library refused a value, or is not the version that this wrapper needs.</summary>
    public sealed class DingerException : Exception
    {
        public DingerException(string message) : base(message) { }
    }

    static unsafe class Interop
    {
        public static string Text(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text);

        public static int Checked(int index, int count)
        {
            if (index < 0 || index >= count) throw new ArgumentOutOfRangeException(nameof(index));
            return index;
        }
    }

    unsafe struct Objection
    {
        byte* field, reason;
        int index;
        Flag hasRange;
        double min, max;

        public DingerException ToException()
        {
            string item = index < 0 ? "" : $"[{index}]";
            string range = hasRange ? FormattableString.Invariant($" ({min} to {max})") : "";
            return new DingerException($"{Interop.Text(field)}{item} {Interop.Text(reason)}{range}");
        }
    }
}
