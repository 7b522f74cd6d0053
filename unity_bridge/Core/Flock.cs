using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Mockingbird.Core
{
    /// <summary>
    /// Keeps `serve` running, and asks it about all planes in one request a tick: fill each seat's features, Send,
    /// and Collect before the next physics step. One request is out at a time. Meanwhile each Send replaces the last,
    /// so a slow service skips ticks and never falls behind.
    /// </summary>
    public sealed class Flock : Worker
    {
        const int SecondsToAnswer = 5, LooksBeforeDozing = 1000;
        const double FirstPause = 0.25, LongestPause = 30;

        readonly Launcher launcher;
        readonly Game game;
        readonly string modelFolder;
        readonly Latest<Round> questions = new Latest<Round>(), answers = new Latest<Round>();

        // The game's thread's own. Seats are listed by number, with null where one is free.
        readonly List<Seat> seats = new List<Seat>();
        long lives;

        // The worker's own.
        readonly Packer packer = new Packer();
        readonly Dictionary<int, long> knownLives = new Dictionary<int, long>();
        string trouble; // the code last reported, so that a lasting problem is not reported every tick
        long? described; // the model that was newest at the last launch
        bool vouched, misfit; // whether `ready` showed a model of this game, or one of another

        /// <summary>The number of a model that has just begun to fly the planes.</summary>
        public event Action<long> ModelChanged;

        public Game Game => game;

        /// <summary>The model that gave the last answer; null before the first.</summary>
        public long? Model { get; private set; }

        /// <summary>How many times Send has had planes to ask about.</summary>
        public long Asked { get; private set; }

        /// <summary>Which of those the planes' controls answer. Its distance from Asked is the lag in ticks.</summary>
        public long Answered { get; private set; }

        public Flock(Launcher launcher, Game game, string modelFolder)
        {
            (this.launcher, this.game, this.modelFolder) = (launcher, game, modelFolder);
            Start();
        }

        public Seat Join()
        {
            if (!seats.Contains(null)) seats.Add(null);
            int number = seats.IndexOf(null);
            return seats[number] = new Seat(number, game);
        }

        public void Leave(Seat seat)
        {
            if (seats.Contains(seat)) seats[seat.Number] = null;
        }

        public void Send()
        {
            int width = game.Features.Count, rowBytes = sizeof(float) * width;
            Round round = questions.Draft;
            round.Reserve(seats.Count, width);
            (round.Count, round.WantsMeans) = (0, false);
            foreach (Seat seat in seats)
            {
                if (seat == null) continue;
                if (seat.Life == 0) seat.Life = ++lives;
                Buffer.BlockCopy(seat.Features, 0, round.Numbers, rowBytes * round.Count, rowBytes);
                ref Round.Row row = ref round.Rows[round.Count++];
                (row.Number, row.Life) = (seat.Number, seat.Life);
                row.Obedience = seat.Obedience >= 1 ? seat.Obedience : 0;
                round.WantsMeans |= seat.Smooth;
            }
            if (round.Count == 0) return;
            round.Id = ++Asked;
            questions.Publish();
        }

        /// <summary>Gives the seats the newest answer, if one has come, and raises events.</summary>
        public void Collect()
        {
            Poll();
            if (!answers.TryTake(out Round round)) return;
            int width = game.Controls.Count;
            for (int index = 0; index < round.Count; index++)
            {
                ref Round.Row row = ref round.Rows[index];
                Seat seat = seats[row.Number];
                if (seat == null || seat.Life != row.Life) continue;
                Array.Copy(round.Numbers, index * width, seat.Controls, 0, width);
                if (!(seat.Smooth && round.WantsMeans)) game.Decode(row.Action, seat.Controls);
                seat.HasControls = true;
            }
            Answered = round.Id;
            if (Model == round.Model) return;
            Model = round.Model;
            ModelChanged?.Invoke(round.Model);
        }

        private protected override void Work()
        {
            for (double pause = FirstPause; !Stopping; pause = Math.Min(2 * pause, LongestPause))
            {
                var clock = Stopwatch.StartNew();
                Problem ending = Attempt(Serve);
                if (Stopping) return;
                if (ending == null) continue;
                if (ending.Code != trouble) Trouble(ending);
                if (clock.Elapsed.TotalSeconds > LongestPause) pause = FirstPause;
                for (clock.Restart(); !Stopping && clock.Elapsed.TotalSeconds < pause;) Rest();
            }
        }

        void Serve()
        {
            using var child = new ChildProcess(launcher, new[] { "serve", "--model", modelFolder }, () => Stopping);
            Value ready = child.AwaitReady();
            if (!ready["model"].IsNil) described = (long)ready["model"].Number;
            vouched = !ready["model"].IsNil && game.Fits(ready);
            misfit = !ready["model"].IsNil && !vouched;
            knownLives.Clear();
            // It looks for questions instead of being woken. On a busy machine, a thread that is woken takes the core
            // from the one that woke it, and the game's thread would stand still for the whole round trip.
            for (int idleLooks = 0; !Stopping; child.ThrowIfEnded())
            {
                bool asked = questions.TryTake(out Round question);
                idleLooks = asked ? 0 : idleLooks + 1;
                if (!asked) Rest(milliseconds: idleLooks < LooksBeforeDozing ? 1 : 20);
                else if (!Ask(child, question)) return;
            }
        }

        /// <summary>False if the program must be launched again.</summary>
        bool Ask(ChildProcess child, Round question)
        {
            // A reset is any life that the service has not answered for, so dropping a question cannot lose one.
            Span<Round.Row> rows = question.Rows.AsSpan(0, question.Count);
            foreach (ref Round.Row row in rows)
                row.Reset = !knownLives.TryGetValue(row.Number, out long life) || life != row.Life;

            Value reply = child.Ask(question.PackAct(packer, game), SecondsToAnswer);
            if (reply["type"].Is("error"))
            {
                // The program holds to its first model's names. A new launch describes the model that has come since.
                if (reply["code"].Is("wrong_game")) return false;
                if (misfit) WrongGame();
                else if (trouble == null || !reply["code"].Is(trouble)) Trouble(Problem.From(reply));
            }
            else if (!vouched && reply["model"].Number != described)
            {
                // Only `ready` names a model's features, and this one has come since.
                described = (long)reply["model"].Number;
                return false;
            }
            else if (!misfit && answers.Draft.ReadActions(reply, question, game))
            {
                foreach (ref Round.Row row in rows) knownLives[row.Number] = row.Life;
                trouble = null;
                answers.Publish();
            }
            else
            {
                WrongGame();
            }
            return true;
        }

        void WrongGame()
        {
            if (trouble == "wrong_game") return;
            Trouble(new Problem("wrong_game", "These pilots were trained for another game. Record and train again.",
                $"The model in {modelFolder} has other features or controls than this course."));
        }

        void Trouble(Problem problem)
        {
            trouble = problem.Code;
            Report(problem);
        }
    }
}
