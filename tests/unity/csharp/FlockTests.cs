using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mockingbird.Core;
using static Mockingbird.Tests.Runner;

namespace Mockingbird.Tests
{
    static class FlockTests
    {
        static readonly Flock Flock = new Flock(Mock, Flight, "model");
        static readonly Seat First = Flock.Join(), Second = Flock.Join();
        static readonly float[] Level = { 1, 0, 0, 0 }, Diving = { 0, -1, -1, 0 };

        /// <summary>The mock answers with the first feature.</summary>
        static void Send(int first, int second)
        {
            (First.Features[0], Second.Features[0]) = (first, second);
            Flock.Send();
        }

        static void Tick(int first, int second)
        {
            Send(first, second);
            AwaitAnswer(Flock);
        }

        static void SendAndHold(int first, int second)
        {
            int heard = Lines("heard").Length;
            Tell("hold");
            Send(first, second);
            Until(() => Lines("heard").Length > heard);
        }

        [Test] public static void AllPlanesShareOneRequestEachWithItsOwnObedienceAndStyle()
        {
            (Second.Obedience, Second.Smooth) = (4, true);
            Tick(40, 1);
            Same(Level, First.Controls);
            Same(new[] { 0.5f, 0.5f, 0.5f, 0.5f }, Second.Controls);
            First.Obedience = 4;
            Tick(2, 3);
            Same(new[]
            {
                "obs=[40, 1] pilots=[0, 1] reset=[0, 1] obedience=[None, 4.0]",
                "obs=[2, 3] pilots=[0, 1] reset=[] obedience=4.0",
            }, Lines("heard"));
        }

        [Test] public static void ALateReplyHoldsTheActionAndDropsStaleViewsButNeverAReset()
        {
            Tick(40, 40);
            SendAndHold(1, 1);
            for (int tick = 2; tick <= 9; tick++)
            {
                if (tick == 4) Second.Reset();
                Send(tick, tick);
                Flock.Collect();
                Same(Level, First.Controls);
            }
            File.Delete("hold");
            AwaitAnswer(Flock);
            Same(new[] { "obs=[1, 1] pilots=[0, 1] reset=[]", "obs=[9, 9] pilots=[0, 1] reset=[1]" }, Lines("heard").Skip(1));
        }

        [Test] public static void PlanesLetGoOfTheirControlsWhileTheServiceHangs()
        {
            Tick(53, 53);
            SendAndHold(53, 53);
            for (int late = 1; late <= 26; late++, Send(53, 53))
            {
                Flock.Collect();
                Same(Enumerable.Repeat(late <= 25 ? 1f : 0, 4), First.Controls);
            }
            File.Delete("hold");
            AwaitAnswer(Flock);
            Same(new float[] { 1, 1, 1, 1 }, First.Controls);
        }

        [Test] public static void AReplyMeantForAnEarlierLifeOrPlaneIsIgnored()
        {
            Seat leaver = Flock.Join();
            SendAndHold(1, 1);
            Second.Reset();
            Flock.Leave(leaver);
            Seat heir = Flock.Join();
            File.Delete("hold");
            AwaitAnswer(Flock);
            Same(Diving, First.Controls);
            Equal((true, false, false), (First.HasControls, Second.HasControls, heir.HasControls));
            Flock.Leave(First);
            Tick(0, 7);
            Equal("obs=[7, 0] pilots=[1, 2] reset=[1, 2]", Lines("heard").Last());
        }

        [Test] public static void NoModelIsReportedOnceAndResetsOutlastIt()
        {
            Tell("no_model");
            List<Problem> problems = ProblemsOf(Flock);
            Until(() => Lines("heard").Length > 5, () => Send(1, 1));
            File.Delete("no_model");
            Until(() => Lines("launches").Length == 2, () => Send(1, 1)); // to hear what game the new model is for
            Tick(2, 2);
            Equal("no_model", problems.Single().Code);
            Check(Lines("heard").Take(6).All(line => line.EndsWith("reset=[0, 1]")), "a reset was lost");
        }

        [Test] public static void EachNewModelIsAnnouncedOnce()
        {
            var models = new List<long>();
            Flock.ModelChanged += models.Add;
            for (int tick = 0; tick < 4; tick++)
            {
                if (tick == 2) Tell("retrained");
                Tick(1, 1);
            }
            Same(new[] { 1L, 2 }, models);
        }

        [Test] public static void AModelOfAnotherGameNeverGetsTheControls()
        {
            var flock = new Flock(Mock, Hop, "model");
            List<Problem> problems = ProblemsOf(flock);
            Seat seat = flock.Join();
            flock.Send();
            Until(() => problems.Count > 0, flock.Collect);
            flock.Collect();
            Equal(("wrong_game", false), (problems[0].Code, seat.HasControls));
        }

        [Test] public static void AModelWhoseFeaturesOrControlsAreInAnotherOrderNeverGetsTheControls()
        {
            Game[] others =
            {
                new Game("hop", Hop.Features.Reverse(), Hop.Controls),
                new Game("hop", Hop.Features, new[] { new Control("duck", 0, 1), Hop.Controls[1] }),
                new Game("hop", Hop.Features, new[] { new Control("jump", 1, 0), Hop.Controls[1] }),
            };
            foreach (Game other in others)
            {
                Serve(other);
                Tell("no_model"); // so that the model comes after `ready`
                var flock = new Flock(Mock, Hop, "model");
                List<Problem> problems = ProblemsOf(flock);
                Seat seat = flock.Join();
                Until(() => problems.Count == 1, () => Step(flock));
                File.Delete("no_model");
                Until(() => problems.Count == 2, () => Step(flock));
                Equal(("wrong_game", false), (problems[1].Code, seat.HasControls));
                if (other == others.Last())
                {
                    Serve(Hop);
                    Tell("retrained");
                    Until(() => seat.HasControls, () => Step(flock));
                }
                flock.Stop();
            }
        }

        [Test] public static void AServiceThatRefusesANewModelsNamesIsLaunchedAgain()
        {
            Tick(1, 1);
            List<Problem> problems = ProblemsOf(Flock);
            Tell("wrong_game");
            Until(() => Lines("launches").Length == 3, () => Step(Flock));
            File.Delete("wrong_game");
            Until(() => !Flock.HasLetGo, () => Step(Flock));
            Equal("wrong_game", problems.Single().Code);
        }

        static void Step(Flock flock)
        {
            flock.Send();
            flock.Collect();
        }

        [Test] public static void AnalogueControlsComeFromTheReplyAndSteppedOnesFromTheActionUnlessSmooth()
        {
            Serve(Kart);
            var flock = new Flock(Mock, Kart, "model");
            Seat[] seats = { flock.Join(), flock.Join() };
            foreach (bool smooth in new[] { false, true })
            {
                (seats[0].Features[0], seats[1].Smooth) = (1, smooth);
                flock.Send();
                AwaitAnswer(flock);
                Same(new[] { 0.5f, 1, 0.5f, smooth ? 0.5f : 0 }, seats.SelectMany(seat => seat.Controls));
            }
        }

        /// <summary>pytest gives Mono a 64 KB nursery, so the smallest object a tick, on any thread, would overflow it.</summary>
        [Test] public static void NoThreadAllocatesForEachTick()
        {
            var log = new FlightLog(NewCourse(Flight), 0.02f);
            (Second.Obedience, Second.Smooth) = (4, true);
            First.Orders = new Orders
            {
                Route = OrderTests.Triangle(), Pace = 1.5f, Variety = 1, Target = new Target(), Distance = 9, Radius = 2, Model = 1,
            };
            (Flock.Ground, Flock.Room, Flock.CountLaps) = (OrderTests.Hills, 3, true);
            Flock.Obstacles.Add(new Obstacle());
            for (int tick = 0; tick < 200; tick++) Tick(1, 2);
            for (int frame = 0; frame < 50; frame++) log.Add(First.Features, First.Controls);
            Until(() => File.Exists(log.Path) && new FileInfo(log.Path).Length > 0);
            GC.Collect();
            var before = (GC.CollectionCount(0), GC.GetAllocatedBytesForCurrentThread());
            for (int tick = 0; tick < 5000; tick++)
            {
                if (tick % 100 == 0) First.Reset();
                if (tick % 51 == 0) log.Add(First.Features, First.Controls); // one more chunk, for the spare
                Tick(1, 2);
            }
            Equal(before, (GC.CollectionCount(0), GC.GetAllocatedBytesForCurrentThread()));
        }
    }
}
