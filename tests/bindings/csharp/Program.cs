// Runs one check of the C# wrapper, named by the first argument. A failure is an exception.
using System;

static class Program
{
    public static void Expect(bool holds, string claim)
    {
        if (!holds) throw new InvalidOperationException("expected: " + claim);
    }

    public static void ExpectThrows<T>(Action action, string words) where T : Exception
    {
        try { action(); }
        catch (T thrown)
        {
            Expect(thrown.Message.Contains(words), $"\"{words}\" in \"{thrown.Message}\"");
            return;
        }
        Expect(false, typeof(T).Name);
    }

    public static long BytesAllocatedBy(Action action)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        action();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }

    static void Main(string[] args)
    {
        switch (args[0])
        {
            case "layouts": Layouts.Print(); break;
            case "offline": OfflineChecks.Run(); break;
            case "online": new OnlineChecks(args[1], args[2], args[3]).Run(); break;
            case "sample": UnityEngine.Player.Run(new PlayAHit { server = args[1], code = args[2] }); break;
            case "time": Timing.Run(int.Parse(args[1])); break;
            default: throw new ArgumentException("no such check: " + args[0]);
        }
    }
}
