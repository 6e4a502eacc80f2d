// Prints the wrapper's struct layouts as C assertions, for a C compiler to judge against the
// headers. The structs are generated, but only a run can show where Mono puts their fields.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Dinger;

static class Layouts
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic;

    static readonly Dictionary<Type, string> Scalars = new Dictionary<Type, string>
    {
        [typeof(int)] = "int32_t", [typeof(long)] = "int64_t", [typeof(ulong)] = "uint64_t",
        [typeof(double)] = "double", [typeof(Flag)] = "bool", [typeof(IntPtr)] = "const char *",
    };

    public static void Print()
    {
        Console.WriteLine("#include <dinger/client.h>");
        foreach (var pair in CTypes.Of) PrintStruct(typeof(Client).Assembly.GetType("Dinger." + pair.Key, true), pair.Value);
    }

    static void PrintStruct(Type type, string cType)
    {
        // This throws unless the struct is blittable.
        GCHandle.Alloc(Activator.CreateInstance(type), GCHandleType.Pinned).Free();
        Assert($"sizeof({cType}) == {SizeOf(type)}");
        PrintFields(type, cType, "", 0);
    }

    static void PrintFields(Type type, string root, string path, int start)
    {
        foreach (FieldInfo field in type.GetFields(Any | BindingFlags.Instance))
        {
            string member = path + Snake(field.Name), value = $"(({root} *)0)->{member}";
            int offset = start + OffsetOf(field);
            bool isFixedBuffer = field.FieldType.IsNested;
            Type kind = field.FieldType.IsEnum ? typeof(int) : field.FieldType;
            Assert($"offsetof({root}, {member}) == {offset}");
            if (isFixedBuffer) Assert($"sizeof({value}) == {SizeOf(kind)}");
            else if (Scalars.TryGetValue(kind, out string scalar)) Assert($"_Generic({value}, {scalar}: 1, default: 0)");
            else PrintFields(kind, root, member + ".", offset);
        }
    }

    // Marshal.SizeOf and OffsetOf describe a marshalled copy. These measure the struct itself.
    static int SizeOf(Type type) => Run(il => il.Emit(OpCodes.Sizeof, type));

    static int OffsetOf(FieldInfo field) => Run(il =>
    {
        LocalBuilder value = il.DeclareLocal(field.DeclaringType);
        il.Emit(OpCodes.Ldloca, value);
        il.Emit(OpCodes.Ldflda, field);
        il.Emit(OpCodes.Ldloca, value);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Conv_I4);
    });

    static int Run(Action<ILGenerator> emit)
    {
        var method = new DynamicMethod("measure", typeof(int), null, typeof(Client).Module, true);
        emit(method.GetILGenerator());
        method.GetILGenerator().Emit(OpCodes.Ret);
        return (int)method.Invoke(null, null);
    }

    static string Snake(string name) => Regex.Replace(name, "(?<=.)[A-Z]", "_$0").ToLowerInvariant();

    static void Assert(string claim) => Console.WriteLine($"_Static_assert({claim}, \"{claim}\");");
}
