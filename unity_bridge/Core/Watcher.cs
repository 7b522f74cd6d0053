using System;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Mockingbird.Core.Runtime;

namespace Mockingbird.Core
{
    /// <summary>
    /// A model as it now is: a pilot with its number, or why there is none, or a pilot and what it stands in for.
    /// </summary>
    internal sealed class Checkpoint
    {
        public Pilot Pilot;
        public long Number;
        public Problem Problem;
    }

    /// <summary>
    /// Follows a model folder or a `.pilot` file, so that no tick waits for the disk. The first look is made at once,
    /// and on the web, where nothing trains, it is the only one.
    /// </summary>
    internal sealed class Watcher : Worker
    {
        const int MillisecondsBetweenLooks = 500; // each makes a little garbage

        static readonly Regex Numbered = new Regex(@"^[0-9]{1,15}\.pilot\z");

        sealed class Stamp
        {
            public long Number;
            public string Path, Marks;
        }

        readonly string model;
        volatile Checkpoint newest = new Checkpoint();
        string loaded, tried, seen;
        bool unreadable;

        /// <summary>The newest that opens. If the folder goes away, the last good one stays.</summary>
        public Checkpoint Newest => newest;

        public Watcher(string model)
        {
            this.model = model;
            Look();
            if (HasThreads) Start();
        }

        private protected override void Work()
        {
            for (Rest(MillisecondsBetweenLooks); !Stopping; Rest(MillisecondsBetweenLooks)) Look();
        }

        void Look()
        {
            Stamp[] stamps = Stamps(out int named);
            (string before, Checkpoint last) = (seen, newest);
            seen = $"{named} {string.Join("\n", stamps.Select(stamp => stamp.Marks))}";
            // A folder is deleted file by file, and the last to go may hold a pilot that had barely begun to learn.
            if (seen != before && stamps.Length > 0 && stamps[0].Number < last.Number) return;
            // A virus scanner may hold a new file for a moment, so try again even if nothing changes.
            if (seen == tried && !unreadable) return;
            (tried, unreadable) = (seen, false);

            var found = new Checkpoint { Pilot = last.Pilot, Number = last.Number };
            foreach (Stamp stamp in stamps)
            {
                try
                {
                    if (stamp.Marks != loaded) found.Pilot = Pilot.Read(PilotFile.Bytes(stamp.Path), stamp.Path);
                    (found.Number, loaded) = (stamp.Number, stamp.Marks);
                    break;
                }
                catch (Problem problem) when (problem.Code == "needs_program")
                {
                    (found, loaded) = (new Checkpoint { Problem = problem }, null);
                    break;
                }
                catch (Problem problem)
                {
                    // One that is held for a moment is no news while an older one flies.
                    if (problem.Code != "unreadable" || last.Pilot == null) found.Problem ??= problem;
                    unreadable |= problem.Code == "unreadable";
                }
            }
            if (found.Pilot == null && found.Problem?.Code != "needs_program")
            {
                found.Problem = new Problem("no_model", $"There is no trained pilot in {model}. " + (
                    found.Problem?.Message ?? (named > 1 ? "It holds several .pilot files. Choose one."
                        : IsPilot(model) ? "There is no such file. Check its name."
                        : "Train on a recorded flight first.")));
            }
            if (found.Pilot != last.Pilot || found.Problem?.Message != last.Problem?.Message) newest = found;
        }

        /// <summary>The files that may be flown, newest first. One without a number counts as the first.</summary>
        Stamp[] Stamps(out int named)
        {
            named = 0;
            try
            {
                FileInfo[] files = File.Exists(model) ? new[] { new FileInfo(model) }
                    : !Directory.Exists(model) ? Array.Empty<FileInfo>()
                    : Array.FindAll(new DirectoryInfo(model).GetFiles(), file =>
                        IsPilot(file.Name) && file.Name[0] != '.');
                FileInfo[] numbered = Array.FindAll(files, file => NumberOf(file) > 0);
                named = files.Length - numbered.Length;
                Stamp[] stamps =
                    Array.ConvertAll(numbered.Length == 0 && named == 1 ? files : numbered, file => new Stamp
                {
                    Number = Math.Max(NumberOf(file), 1), Path = file.FullName,
                    Marks = $"{file.Name} {file.Length} {file.LastWriteTimeUtc.Ticks}",
                });
                Array.Sort(stamps, (a, b) => b.Number.CompareTo(a.Number));
                return stamps;
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                return Array.Empty<Stamp>();
            }
        }

        static bool IsPilot(string name) => name.EndsWith(".pilot", StringComparison.OrdinalIgnoreCase);

        static long NumberOf(FileInfo file) => Numbered.IsMatch(file.Name) ? long.Parse(file.Name.Split('.')[0]) : 0;
    }
}
