using System.Diagnostics;
using System.Linq;
using System.Threading;
using Mockingbird.Core;
using UnityEngine;
using UnityEngine.Events;

namespace Mockingbird
{
    /// <summary>
    /// Has every Learner on its course learn from rewards. It paces the game through onStep, so that no step is
    /// dropped and each reward belongs to the action before it, however long an answer takes.
    /// </summary>
    [AddComponentMenu("Mockingbird/Practice Service"), DisallowMultipleComponent, RequireComponent(typeof(Course))]
    public sealed class PracticeService : MonoBehaviour
    {
        [Tooltip("Table: quick, for a few features that have bins. Network: for any features.")]
        public PracticeMethod method;

        [Tooltip("Start from what the player did in this course's recordings.")]
        public bool startFromRecordings;

        [Tooltip("Time in each frame to spend waiting for extra steps, to learn faster than real time. " +
                 "At 0 the game takes at most one step a physics tick, and never waits.")]
        [Range(0, 100)]
        public float hurryMilliseconds;

        [Tooltip("The learners have their controls. Advance the game by one tick here, instead of in FixedUpdate.")]
        public UnityEvent onStep = new UnityEvent();

        [Tooltip("Practice has ended on a problem: the cause and the cure.")]
        public UnityEvent<string> onError = new UnityEvent<string>();

        readonly Stopwatch hurrying = new Stopwatch();
        Practice practice;
        Learner[] learners;
        IAgent[] agents;
        float[] controls;

        public bool IsPractising => practice != null;

        public Problem LastProblem { get; private set; }

        /// <summary>Begins or resumes, with the Learners that are enabled now. They must last until it stops.</summary>
        public void StartPractice()
        {
            Course course = GetComponent<Course>();
            if (IsPractising || course.Folder == null) return;
            learners = Learner.Enabled.Where(learner => Course.Or(learner.course) == course).ToArray();
            agents = learners.Select(course.AgentBeside).ToArray();
            if (agents.Length == 0) UnityEngine.Debug.LogError("Mockingbird: add a Learner to each agent first.", this);
            if (agents.Length == 0 || agents.Contains(null)) return;
            enabled = true; // or no step would come, and nothing would stop the program
            controls = new float[course.Folder.Game.Controls.Count];
            practice = new Practice(Bridge.FindProgram(), course.Folder, agents.Length, method, startFromRecordings);
            practice.Failed += Fail;
            for (int row = 0; row < learners.Length; row++) learners[row].Join(practice, row);
        }

        /// <summary>What was learned is saved.</summary>
        public void StopPractice()
        {
            practice?.Stop();
            practice = null;
        }

        void OnDisable() => StopPractice();

        void FixedUpdate() => TryStep();

        void Update()
        {
            practice?.Poll();
            if (Time.timeScale == 0) return; // the game is paused
            for (hurrying.Restart(); practice?.Steps > 0 && hurrying.Elapsed.TotalMilliseconds < hurryMilliseconds;)
            {
                if (!TryStep()) Thread.Yield();
            }
        }

        bool TryStep()
        {
            Practice current = practice;
            if (current == null || !current.IsGamesTurn || !AllPresent()) return false;
            if (current.Steps > 0)
            {
                for (int row = 0; row < agents.Length; row++)
                {
                    current.GetControls(row, controls);
                    agents[row].SetControls(controls);
                }
                onStep.Invoke();
                if (practice != current) return false;
            }
            for (int row = 0; row < agents.Length; row++)
            {
                if (learners[row].TryGetComponent(out MotionTracker motion)) motion.Sample(afterFrame: false);
                agents[row].Observe(current.Features(row));
            }
            current.Send();
            return true;
        }

        bool AllPresent()
        {
            foreach (Learner learner in learners)
            {
                if (learner != null) continue;
                Fail(new Problem("bad_game", "Practice has stopped.", "A Learner was destroyed. Respawn it instead."));
                return false;
            }
            return true;
        }

        void Fail(Problem problem)
        {
            StopPractice();
            Bridge.Report(LastProblem = problem, onError, this);
        }
    }
}
