using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mockingbird.Core;
using static Mockingbird.Tests.Runner;

namespace Mockingbird.Tests
{
    static class RecordingTests
    {
        [Test] public static void AFlightWithNoFramesLeavesNoFile()
        {
            var log = new FlightLog(NewCourse(Flight), 0.02f);
            log.Stop();
            Finish(log);
            Check(!File.Exists(log.Path), "there is a file");
        }

        /// <summary>For pytest to read.</summary>
        public static void RecordAKart()
        {
            var course = new CourseFolder("saves", "Oval", Kart, revision: "wider");
            new FlightLog(course, 0.02f).Add(Quarters(25), new[] { -0.3f, 1 });
            course.GameArgument();
        }

        /// <summary>For pytest: what each game file here is taken for, and a log of each vehicle as a Course makes it.</summary>
        public static void RecordEachGame()
        {
            foreach (string path in Directory.GetFiles(".", "*.toml"))
            {
                Game game = GameFile.Read(File.ReadAllText(path));
                Console.WriteLine($"{game.Name} {game.IsVehicle} {game.IsFlight}");
                if (!game.IsVehicle) continue;
                // In the Inspector, a control that has values may still show a range.
                Control[] controls = game.Controls
                    .Select(c => c.IsAnalogue ? c : new Control(c.name, c.values) { low = -1, high = 1 }).ToArray();
                game = Game.Vehicle(GoldenScale, game.Name, controls, game.Features.Skip(FlightFeatures.Count).ToArray());
                new FlightLog(new CourseFolder("saves", Path.GetFileNameWithoutExtension(path), game), 0.02f)
                    .Add(Quarters(game.Features.Count), new float[controls.Length]);
            }
        }

        [Test] public static void OnlyThePilotsNewestFlightsAreKeptAndThePlayersAreNeverDeleted()
        {
            CourseFolder course = NewCourse(Flight);
            Directory.CreateDirectory(course.PilotFlights);
            string[] players = { $"{course.Flights}/0.flight", $"{course.PilotFlights}/20200101-000000-000-0123abcd.flight" };
            foreach (string path in players) File.WriteAllText(path, "the player's");
            var paths = new List<string>();
            foreach (int model in new[] { 9, 10, 11, 11 }) // the last, as in a later run of the game
            {
                var flights = new PilotFlights(course);
                flights.TryOpen(model, 0.5f).Stop(); // too short to count
                while (flights.TryOpen(model, 0.5f) is FlightLog log)
                {
                    int frames = 0;
                    for (; log.IsOpen; frames++) log.Add(Quarters(25), Quarters(4), human: false);
                    Finish(log);
                    Equal(180, frames);
                    paths.Add(log.Path);
                    System.Threading.Thread.Sleep(2); // names are a millisecond apart
                }
            }
            Equal(16, paths.Count);
            Same(paths.Skip(4).Take(4).Concat(paths.Skip(12)), paths.Where(File.Exists));
            Check(players.All(File.Exists), "a flight of the player's was deleted");
        }

        [Test] public static void NoPilotIsRecordedWhileItsModelMayBeHalfTaught()
        {
            File.WriteAllText("replay", "");
            var (training, flights) = (new Training(Mock, NewCourse(Flight)), new PilotFlights(NewCourse(Flight)));
            Equal(null, flights.TryOpen(1, 0.02f));
            training.Stop();
            Finish(training);
            Check(flights.TryOpen(1, 0.02f) != null, "recording did not resume");
        }

        [Test] public static void AFolderThatCannotBeWrittenIsReportedAndTheGameGoesOn()
        {
            File.WriteAllText("Zoë's saves", "a file where the folder should be");
            var log = new FlightLog(NewCourse(Flight), 1);
            List<Problem> problems = ProblemsOf(log);
            log.Add(Quarters(25), Quarters(4));
            Finish(log);
            log.Add(Quarters(25), Quarters(4));
            Equal("cannot_write", problems.Single().Code);
        }

        [Test] public static void AFullDiskIsNamed() => Equal("disk_full", Throws<Problem>(() => Problem.WritingTo("here", () =>
        {
            using var full = new FileStream("/dev/full", FileMode.Open, FileAccess.Write);
            full.WriteByte(1);
        })).Code);

        [Test] public static void EveryCourseNameGetsAFolderOfItsOwnOnEverySystem()
        {
            string[] names = { "Île 2", "../up", "..", "a:b", "a%3Ab", "con", "NUL.x", "Console", "end " };
            Same(
                new[] { "Île 2", "..%2Fup", ".%2E", "a%3Ab", "a%253Ab", "%63on", "%4EUL.x", "Console", "end%20" },
                names.Select(name => Path.GetRelativePath("saves", new CourseFolder("saves", name, Flight).Root)));
        }

        [Test] public static void AGameThatTrainingWouldRefuseIsRefusedBeforeAnythingIsRecorded()
        {
            string Refusal(params Control[] controls) =>
                Throws<Problem>(() => new Game("g", new[] { new Feature("x") }, controls)).Details;
            Mentions("at least one", Refusal());
            Mentions("used twice", Refusal(new Control("X", 0, 1)));
            Mentions("Name", Refusal(new Control("", 0, 1)));
            Mentions("different values", Refusal(new Control("a", 1, 1)));
            Mentions("less than its high", Refusal(Control.Analogue("a", 1, 1)));
            Mentions("32 controls", Refusal(Enumerable.Range(0, 33).Select(each => new Control($"c{each}", 0)).ToArray()));
            Mentions("4096", Refusal(new Control("a", Quarters(64)), new Control("b", Quarters(65))));
            Mentions("used twice", Throws<Problem>(() => Game.Flight(GoldenScale, "g", new Feature("speed"))).Details);
            Mentions("above 0", Throws<Problem>(() => new Scale(0, 1, 1)).Details);
            Throws<ArgumentException>(() => new FlightLog(NewCourse(Flight), 1).Add(Quarters(24), Quarters(4)));
        }
    }
}
