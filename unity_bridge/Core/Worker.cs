using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;

namespace Mockingbird.Core
{
    /// <summary>
    /// Slow work on a thread of its own, so that the game never waits. Use its public members from one thread only:
    /// the game's. Its events are raised there too, inside Poll.
    /// </summary>
    public abstract class Worker : IDisposable
    {
        static readonly ConcurrentDictionary<Worker, Thread> Alive = new ConcurrentDictionary<Worker, Thread>();

        /// <summary>False on the web, where a worker does all of its work in the call that starts it.</summary>
        private protected static readonly bool HasThreads =
#if UNITY_WEBGL && !UNITY_EDITOR
            false;
#else
            true;
#endif

        readonly ConcurrentQueue<Action> news = new ConcurrentQueue<Action>();
        readonly AutoResetEvent bell = new AutoResetEvent(false);
        volatile bool stopping;

        public event Action<Problem> Failed;

        /// <summary>True until the work has ended and Poll has raised its last event.</summary>
        public bool IsRunning { get; private set; } = true;

        private protected bool Stopping => stopping;

        private protected Worker() { }

        /// <summary>Raises the events that are waiting.</summary>
        public void Poll()
        {
            while (PollOne()) { }
        }

        /// <summary>Raises the oldest event that is waiting. False if there was none.</summary>
        public bool PollOne()
        {
            if (!news.TryDequeue(out Action tell)) return false;
            tell();
            return true;
        }

        /// <summary>Asks the work to save what it has and end. It returns at once.</summary>
        public virtual void Stop()
        {
            stopping = true;
            Wake();
        }

        public void Dispose() => Stop();

        /// <summary>
        /// For when the game quits or its code is reloaded, and the only call that waits: two seconds at most for
        /// logs to close and programs to save, and then one for any program that had to be killed.
        /// </summary>
        public static void StopAll()
        {
            foreach (Worker worker in Alive.Keys) worker.Stop();
            Join(Alive.Values.ToArray(), seconds: 2);
            ChildProcess.KillAll();
            Join(Alive.Values.ToArray(), seconds: 1);
        }

        private protected abstract void Work();

        /// <param name="afterThoseStopping">
        /// A log that is closing belongs in the next training, and a trainer that is saving still holds its lock.
        /// </param>
        private protected void Start(bool afterThoseStopping = false)
        {
            Thread[] ending = Alive.Where(each => each.Key.Stopping).Select(each => each.Value).ToArray();
            void Run()
            {
                if (afterThoseStopping) Join(ending, seconds: 10);
                if (Attempt(Work) is Problem problem) Report(problem);
                Tell(() => IsRunning = false);
                Alive.TryRemove(this, out _);
            }
            if (!HasThreads)
            {
                Run();
                return;
            }
            var thread = new Thread(Run);
            (thread.Name, thread.IsBackground) = ($"Mockingbird {GetType().Name}", true);
            Alive[this] = thread;
            thread.Start();
        }

        /// <summary>An exception that left a thread would go unheard, so each becomes a problem to report.</summary>
        private protected static Problem Attempt(Action work)
        {
            try
            {
                work();
                return null;
            }
            catch (Problem problem)
            {
                return problem;
            }
            catch (InvalidDataException error)
            {
                return ChildProcess.Foreign(error.Message);
            }
            catch (Exception error) when (error is not ThreadAbortException)
            {
                return new Problem("unexpected", "The AI ran into an unexpected error.", error.ToString());
            }
        }

        private protected void Tell(Action onGameThread) => news.Enqueue(onGameThread);

        private protected void Report(Problem problem) => Tell(() => Failed?.Invoke(problem));

        internal void Wake() => bell.Set();

        private protected void Rest(int milliseconds = 250) => bell.WaitOne(milliseconds);

        static void Join(Thread[] threads, int seconds)
        {
            var clock = Stopwatch.StartNew();
            foreach (Thread thread in threads)
                thread.Join((int)Math.Max(1000 * seconds - clock.ElapsedMilliseconds, 0));
        }
    }
}
