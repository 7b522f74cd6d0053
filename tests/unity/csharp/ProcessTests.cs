using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using Mockingbird.Core;
using static Mockingbird.Tests.Runner;

namespace Mockingbird.Tests
{
    static class ProcessTests
    {
        static Problem FirstProblem(Launcher launcher)
        {
            var flock = new Flock(launcher, Flight, "model");
            List<Problem> problems = ProblemsOf(flock);
            Until(() => problems.Count > 0, flock.Collect);
            return problems[0];
        }

        static Flock Asking(Launcher launcher)
        {
            var flock = new Flock(launcher, Flight, "model");
            flock.Join();
            flock.Send();
            return flock;
        }

        [Test] public static void ArgumentsArriveAsTheyWereGiven()
        {
            string[] arguments = { "a b", "", "O'Brien", "Zoë 飛", "say \"hi\"", @"ends\", @"\\server\share", "$HOME `x` *", "\\\"" };
            Equal(string.Join("|", arguments) + "\n", Mock.Run(arguments.Prepend("echo").ToArray()));
        }

        [Test] public static void OnWindowsOnlyBackslashesBeforeAQuoteAreDoubled() => Equal(
            @"""C:\My Games\\"" ""\\server\a"" ""a\\\""b"" """"",
            Launcher.CommandLine(new[] { @"C:\My Games\", @"\\server\a", @"a\""b", "" }, windows: true));

        [Test] public static void AProgramRunsFromAnOddFolderAfterLosingItsRunBit()
        {
            string program = Path.Combine(Directory.CreateDirectory("Zoë's \"games\" 2").FullName, "mockingbird");
            File.WriteAllText(program, "#!/bin/sh\necho ran\n");
            Equal("ran\n", new Launcher(program).Run());
        }

        [Test] public static void AProgramThatFloodsStderrStillAnswers()
        {
            Tell("noisy");
            AwaitAnswer(Asking(Mock));
        }

        [Test] public static void NoCallWaitsForALaunchThatIsStuck()
        {
            var release = new ManualResetEvent(false);
            var stuck = new Launcher(() => release.WaitOne() ? "true" : "");
            Flock flock = Asking(stuck);
            flock.Collect();
            flock.Stop();
            new Training(stuck, NewCourse(Flight)).Stop();
            new Practice(stuck, NewCourse(Hop), 1, PracticeMethod.Table, false).Stop();
            Worker.StopAll();
            Check(flock.IsRunning, "the launch was not stuck");
            release.Set();
            Finish(flock);
        }

        [Test] public static void AMissingProgramIsNamed()
        {
            Problem problem = FirstProblem(new Launcher("/nowhere/mockingbird"));
            Equal("no_program", problem.Code);
            Mentions("/nowhere/mockingbird", problem.Details);
        }

        [Test] public static void ATracebackGoesToTheDeveloperAndNotToThePlayer()
        {
            Tell("broken");
            Problem problem = FirstProblem(Mock);
            Equal("The AI stopped unexpectedly.", problem.Message);
            Mentions("broken at the start", problem.Details);
        }

        [Test] public static void TextOnStdoutIsRefusedAsTheWrongProgram()
        {
            File.WriteAllText("replay", "Hello from some other program\n");
            Equal("wrong_program", FirstProblem(Mock).Code);
        }

        [Test] public static void ARequestLargerThanAPipeArrivesWholeAndWritingToADeadProgramIsNoHarm()
        {
            Flock flock = Asking(Mock);
            Seat[] seats = Enumerable.Range(0, 3000).Select(_ => flock.Join()).ToArray();
            seats.Last().Features[0] = 53;
            flock.Send();
            AwaitAnswer(flock);
            Same(new float[] { 1, 1, 1, 1 }, seats.Last().Controls);

            using IProcess ended = Mock.Start(new[] { "echo" });
            Equal(0, ended.WaitForExit(100_000));
            Throws<IOException>(() => ended.Input.Write(new byte[1 << 20], 0, 1 << 20));
        }

        [Test] public static void AProgramSeesItsStdinCloseThoughAnotherWasLaunchedAfterIt()
        {
            Flock earlier = Asking(Mock);
            AwaitAnswer(earlier);
            AwaitAnswer(Asking(Mock));
            earlier.Stop();
            Finish(earlier);
            Equal("closed", Lines("heard").Last());
        }

        [Test] public static void ANewerProtocolIsRefused()
        {
            Tell("newer");
            Mentions("protocol 2", FirstProblem(Mock).Details);
        }

        [Test] public static void StoppingClosesStdinAndTheProgramEndsByItself()
        {
            Flock flock = Asking(Mock);
            List<Problem> problems = ProblemsOf(flock);
            AwaitAnswer(flock);
            flock.Stop();
            Finish(flock);
            Equal(("closed", false, 0), (Lines("heard").Last(), AnyChildLives(), problems.Count));
        }

        [Test] public static void QuittingKillsAProgramThatHasStoppedReading()
        {
            Tell("slow_start");
            Asking(Mock);
            Until(AnyChildLives);
            Worker.StopAll();
            Until(() => !AnyChildLives());
        }

        [Test] public static void AServiceThatDiesIsRestartedAndItsReasonReachesTheGame()
        {
            Tell("die");
            Flock flock = Asking(Mock);
            List<Problem> problems = ProblemsOf(flock);
            Until(() => problems.Count > 0, flock.Collect);
            Equal("Mend the thing, Zoë.", problems[0].Message);
            File.Delete("die");
            flock.Send();
            AwaitAnswer(flock);
            Equal(2, Lines("launches").Length);
        }

        [Test] public static void RestartsBackOffAndTheReasonIsNotRepeated()
        {
            Tell("broken");
            Flock flock = Asking(Mock);
            List<Problem> problems = ProblemsOf(flock);
            Until(() => Lines("launches").Length == 4, flock.Collect);
            double[] times = Lines("launches").Select(line => double.Parse(line.Split()[1])).ToArray();
            Check(times[1] - times[0] > 0.25 && times[2] - times[1] > 0.5 && times[3] - times[2] > 1, "it hurried");
            Equal(1, problems.Count);
        }

        [Test] public static void AServiceThatHangsIsKilledAndRestarted()
        {
            Tell("hold");
            Flock flock = Asking(Mock);
            List<Problem> problems = ProblemsOf(flock);
            Until(() => problems.Count > 0, flock.Collect);
            Equal("hung", problems[0].Code);
            File.Delete("hold");
            flock.Send();
            AwaitAnswer(flock);
        }

        [Test] public static void TrainingWithNoFlightsSaysSoOnce()
        {
            var training = new Training(Real, NewCourse(Flight));
            List<Problem> problems = ProblemsOf(training);
            Finish(training);
            Equal("no_flights", problems.Single().Code);
        }

        [Test] public static void ATrainingThatIsStoppedAsItStartsIsNoFailure()
        {
            File.WriteAllText("replay", "");
            var training = new Training(Mock, NewCourse(Flight));
            List<Problem> problems = ProblemsOf(training);
            int stops = 0;
            training.Stopped += () => stops++;
            Until(AnyChildLives);
            training.Stop();
            Finish(training);
            Equal((1, 0), (stops, problems.Count));
        }

        /// <summary>For pytest to kill.</summary>
        public static void RecordAndServeForEver()
        {
            var flock = new Flock(Real, Flight, "model");
            List<Problem> problems = ProblemsOf(flock);
            flock.Join();
            flock.Send();
            Until(() => problems.Count > 0, flock.Collect);
            var log = new FlightLog(NewCourse(Flight), 0.02f);
            for (int frame = 0; frame < 120; frame++) log.Add(Quarters(25), Quarters(4));
            Until(() => File.Exists(log.Path) && new FileInfo(log.Path).Length > 100 * 29 * 4);
            Console.WriteLine(problems[0].Code);
            Thread.Sleep(Timeout.Infinite);
        }

        /// <summary>For pytest to run in a build with IL2CPP's symbol.</summary>
        public static void PrintTheLauncher() => Console.WriteLine(new Launcher("true").Start(Array.Empty<string>()).GetType().Name);
    }
}
