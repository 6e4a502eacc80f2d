// What the generated structs share. Each has the layout of its C namesake and is blittable, so a
// call passes its address and copies nothing.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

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

        /// <summary>Returns false for null.</summary>
        public static bool SetText(byte* text, int capacity, string value)
        {
            string given = value ?? "";
            if (Encoding.UTF8.GetByteCount(given) >= capacity) throw new DingerException($"\"{given}\" is longer than {capacity - 1} bytes");
            fixed (char* letters = given) text[given == "" ? 0 : Encoding.UTF8.GetBytes(letters, given.Length, text, capacity)] = 0;
            return value != null;
        }

        public static int Checked(int index, int count)
        {
            if (index < 0 || index >= count) throw new ArgumentOutOfRangeException(nameof(index));
            return index;
        }

        public static T? Get<T>(bool has, T value) where T : struct => has ? value : (T?)null;

        public static T Set<T>(out Flag has, T? value) where T : struct
        {
            has = value.HasValue;
            return value.GetValueOrDefault();
        }
    }

    /// <summary>UTF-8 copies that last for one call.</summary>
    sealed class NativeStrings : IDisposable
    {
        readonly List<IntPtr> copies = new List<IntPtr>();

        public IntPtr Add(string text)
        {
            IntPtr copy = Marshal.StringToCoTaskMemUTF8(text);
            copies.Add(copy);
            return copy;
        }

        public void Dispose() => copies.ForEach(Marshal.FreeCoTaskMem);
    }

    unsafe partial struct Objection
    {
        public DingerException ToException()
        {
            string item = index < 0 ? "" : $"[{index}]";
            string range = hasRange ? FormattableString.Invariant($" ({min} to {max})") : "";
            return new DingerException($"{Interop.Text((byte*)field)}{item} {Interop.Text((byte*)reason)}{range}");
        }
    }
}
