using System;
using System.Runtime.InteropServices;
using System.Threading;
using Mockingbird.Core;
using StandIns;
using static Mockingbird.Core.Runtime.Maths;
using static Mockingbird.Tests.Runner;
using static Mockingbird.Tests.Scene;

namespace Mockingbird.Tests
{
    /// <summary>For benchmarks/bridge.py. Each line is a case, its planes, the microseconds taken and the bytes allocated.</summary>
    static class Benchmark
    {
        const int WarmUp = 100, Ticks = 1000, ThreadCpuClock = 3;

        struct Timespec { public long Seconds, Nanoseconds; }

        [DllImport("libc")] static extern int clock_gettime(int clock, out Timespec time);

        static double Microseconds()
        {
            Check(clock_gettime(ThreadCpuClock, out Timespec time) == 0, "this needs Linux");
            return 1e6 * time.Seconds + time.Nanoseconds / 1e3;
        }

        static void Time(string name, int planes, Action work, Action between, int warmUp = WarmUp, int count = Ticks)
        {
            var (taken, allocated) = (new double[count], new long[count]);
            Microseconds();
            for (int run = -warmUp; run < count; run++)
            {
                between();
                (long bytes, double start) = (GC.GetAllocatedBytesForCurrentThread(), Microseconds());
                work();
                if (run >= 0) (taken[run], allocated[run]) = (Microseconds() - start, GC.GetAllocatedBytesForCurrentThread() - bytes);
            }
            for (int run = 0; run < count; run++)
                Console.WriteLine(FormattableString.Invariant($"{name}|{planes}|{taken[run]}|{allocated[run]}"));
        }

        public static void TimeTheCore()
        {
            (Game game, string model) = (Flight, InGameTests.Newest);
            void Load() => new Flock(game).AddModel(PilotFile.Bytes(model), "It");
            Time("The first load, with its compiling", 0, Load, () => { }, warmUp: 0, count: 1);
            Time("Later loads", 0, Load, () => { }, warmUp: 0, count: 50);
            foreach (bool racing in new[] { false, true })
            {
                foreach (int planes in new[] { 32, 256 })
                {
                    using var flock = new Flock(game, model);
                    Heat heat = racing ? new Heat(flock, planes).Racing() : new Heat(flock, planes);
                    heat.Tick();
                    Time(racing ? "Racing through gates" : "On the player's route", planes, heat.Answer, () =>
                    {
                        heat.Advance();
                        heat.Observe();
                    });
                    Equal("", heat.Codes);
                }
            }
        }

        public static void TimeTheComponents()
        {
            PilotService service = FlightCourse(Real).gameObject.AddComponent<PilotService>();
            (service.source, service.shippedFolder) = (PilotSource.Shipped, InGameTests.Newest);
            Pilot[] pilots = Make(32, _ => AssetTests.Flier(null));
            pilots[0].gameObject.AddComponent<FlightRecorder>();
            Time("Components, with a recorder and the planes' physics", 32, Loop.Frame, () => Thread.Sleep(2));
            service.useProgram = true;
            AnsweredFrame(service);
            Time("The same, with `serve`", 32, Loop.Frame, () => Thread.Sleep(20));
            NoErrors();
        }
    }
}
