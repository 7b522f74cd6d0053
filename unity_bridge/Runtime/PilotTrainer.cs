using Mockingbird.Core;
using UnityEngine;
using UnityEngine.Events;

namespace Mockingbird
{
    /// <summary>
    /// Trains pilots on the course's recordings while the game goes on. Its texts are fit for players.
    /// </summary>
    [AddComponentMenu("Mockingbird/Pilot Trainer"), DisallowMultipleComponent, RequireComponent(typeof(Course))]
    public sealed class PilotTrainer : MonoBehaviour
    {
        [Tooltip("The fraction done, from 0 to 1, and what is going on.")]
        public UnityEvent<float, string> onProgress = new UnityEvent<float, string>();

        [Tooltip("The number of a new model. A Pilot Service takes it up by itself.")]
        public UnityEvent<int> onCheckpoint = new UnityEvent<int>();

        [Tooltip("A recording that was left out, or advice on what to record next. Training goes on.")]
        public UnityEvent<string> onWarning = new UnityEvent<string>();

        [Tooltip("How well the pilots should fly, in words. The Forecast property has the rest.")]
        public UnityEvent<string> onForecast = new UnityEvent<string>();

        [Tooltip("The pilots are ready.")]
        public UnityEvent<string> onDone = new UnityEvent<string>();

        [Tooltip("Training failed: the cause and the cure.")]
        public UnityEvent<string> onError = new UnityEvent<string>();

        Training training;

        /// <summary>False on phones, consoles and the web, where Train only tells onError so.</summary>
        public static bool CanTrain => Launcher.CanLaunch;

        public bool IsTraining => training != null;

        /// <summary>The fraction done, from 0 to 1.</summary>
        public float Progress { get; private set; }

        /// <summary>Null until the latest training has made one.</summary>
        public Forecast Forecast { get; private set; }

        public Problem LastProblem { get; private set; }

        /// <summary>Does nothing if training is under way. Disabling or destroying this stops it.</summary>
        [ContextMenu("Train")]
        public void Train()
        {
            if (!Application.isPlaying)
            {
                Debug.LogError("Mockingbird: enter Play mode to train.", this);
                return;
            }
            if (IsTraining || GetComponent<Course>().Folder is not CourseFolder folder) return;
            enabled = true; // or no event would come, and nothing would stop the program
            (Progress, Forecast, LastProblem) = (0, null, null);
            training = new Training(Bridge.FindProgram(), folder);
            training.Progressed += (fraction, words) => onProgress.Invoke(Progress = fraction, words);
            training.Published += model => onCheckpoint.Invoke((int)model);
            training.Warned += onWarning.Invoke;
            training.Forecasted += forecast => onForecast.Invoke((Forecast = forecast).Message);
            training.Stopped += () => training = null;
            training.Done += words =>
            {
                (training, Progress) = (null, 1);
                onDone.Invoke(words);
            };
            training.Failed += problem =>
            {
                training = null;
                Bridge.Report(LastProblem = problem, onError, this);
            };
        }

        /// <summary>No more events follow. The next Train resumes where this left off.</summary>
        public void StopTraining()
        {
            training?.Stop();
            training = null;
        }

        void Update()
        {
            // One at a time, because a listener may stop this training or start another.
            while (training != null && training.PollOne()) { }
        }

        void OnDisable() => StopTraining();
    }
}
