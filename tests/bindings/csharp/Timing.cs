// The loop of ../time_swings.c, through the wrapper.
using System;
using System.Diagnostics;
using Dinger;

static class Timing
{
    public static void Run(int count)
    {
        var simulator = new Simulator(Setup.Default(Game.Derby));
        Swings(simulator, count / 4);
        var clock = Stopwatch.StartNew();
        long scores = Swings(simulator, count);
        Console.WriteLine(FormattableString.Invariant($"{clock.Elapsed.TotalSeconds} {scores}"));
    }

    static long Swings(Simulator simulator, int count)
    {
        long scores = 0;
        for (int i = 0; i < count; i++)
        {
            scores += simulator.Play(new Swing { Zone = (Zone)(i % 3), Aim = (i % 21 - 10) / 10.0 }, (ulong)i).Score;
        }
        return scores;
    }
}
