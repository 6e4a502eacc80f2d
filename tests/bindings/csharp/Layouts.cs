// Prints the wrapper's layouts and constants as C assertions, for a C compiler to judge against
// the headers.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Dinger;

static class Layouts
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic;

    // Other structs are "struct dg_" and their own name, less "Data". Null marks one with no C
    // type of its own; such a union is checked through the struct that holds it.
    static readonly Dictionary<string, string> CTypes = new Dictionary<string, string>
    {
        ["Place"] = "union dg_place", ["InputUnion"] = "union dg_input",
        ["CompactPath"] = "struct dg_path", ["Emote"] = "struct dg_client_emote",
        ["ListedRoom"] = "struct dg_client_room", ["RoomList"] = "struct dg_client_rooms",
        ["RoomEvent"] = null, ["RoomEventBody"] = null, ["ClientEventBody"] = null,
        ["GameRules"] = null, ["PlayDetail"] = null, ["Flag"] = null, ["TurnInput"] = null,
    };

    static readonly Dictionary<string, string> EnumPrefixes = new Dictionary<string, string>
    {
        ["Outcome"] = "", ["ErrorCode"] = "", ["MarkKind"] = "Mark", ["Authority"] = "By",
        ["DerbyFlight"] = "Flight", ["PassingFlight"] = "Flight", ["EndReason"] = "End",
        ["ClientState"] = "State", ["ClientEventType"] = "Client",
    };

    static readonly Dictionary<Type, string> Scalars = new Dictionary<Type, string>
    {
        [typeof(int)] = "int32_t", [typeof(long)] = "int64_t", [typeof(ulong)] = "uint64_t",
        [typeof(double)] = "double", [typeof(Flag)] = "bool", [typeof(IntPtr)] = "const char *",
    };

    public static void Print()
    {
        Console.WriteLine("#include <dinger/client.h>");
        foreach (Type type in typeof(Client).Assembly.GetTypes().Where(t => t.IsValueType && !t.IsNested))
        {
            if (type.IsEnum) PrintConstants(type, EnumPrefixes.TryGetValue(type.Name, out string p) ? p : type.Name);
            else PrintStruct(type);
        }
        PrintConstants(typeof(Limits), "");
        Assert($"DG_ERROR_COUNT == {Enum.GetValues(typeof(ErrorCode)).Length}");
    }

    static void PrintConstants(Type type, string prefix)
    {
        foreach (FieldInfo constant in type.GetFields(Any | BindingFlags.Static))
        {
            Assert($"DG_{Snake(prefix + constant.Name).ToUpperInvariant()} == {constant.GetRawConstantValue()}");
        }
    }

    static void PrintStruct(Type type)
    {
        // This throws unless the struct is blittable.
        GCHandle.Alloc(Activator.CreateInstance(type), GCHandleType.Pinned).Free();
        if (!CTypes.TryGetValue(type.Name, out string cType))
        {
            cType = "struct dg_" + Snake(Regex.Replace(type.Name, "Data$", ""));
        }
        if (cType == null) return;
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
            Type kind = field.FieldType.IsEnum ? typeof(int) : field.FieldType.IsPointer ? typeof(IntPtr) : field.FieldType;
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
