using System.IO;
using Mockingbird.Core;
using UnityEngine;
using UnityEngine.Events;

namespace Mockingbird
{
    public enum PilotSource { Trained, Practised, Shipped }

    /// <summary>While enabled, flies every Pilot on its course, with one request a physics tick.</summary>
    [AddComponentMenu("Mockingbird/Pilot Service"), DisallowMultipleComponent, RequireComponent(typeof(Course))]
    [DefaultExecutionOrder(Order.Service)]
    public sealed class PilotService : MonoBehaviour
    {
        [Tooltip("Trained: by the Pilot Trainer, on this player's flights. Practised: by the Practice Service. " +
                 "Shipped: a model folder that comes with the game.")]
        public PilotSource source;

        [Tooltip("For shipped pilots: their model folder, inside StreamingAssets.")]
        public string shippedFolder = "Pilots";

        [Tooltip("At 0 all planes fly the player's line, in single file. Above 0 each gets a lane, this far from " +
                 "the next: up to 2 lanes to each side and 3 above. Try a wingspan or more.")]
        public float laneSpacing;

        [Tooltip("Keep a few of the trained pilots' own flights, from which the next training learns the physics.")]
        public bool recordPilots = true;

        [Tooltip("The number of a model that has just begun to fly the planes.")]
        public UnityEvent<int> onModel = new UnityEvent<int>();

        [Tooltip("Why the pilots cannot fly, in a sentence for the player. The service keeps trying.")]
        public UnityEvent<string> onError = new UnityEvent<string>();

        Course course;
        CourseFolder folder;
        (PilotSource, string) serving;
        Flock flock;
        PilotFlights flights;
        float tick;

        /// <summary>The model that gave the last answer; null before the first.</summary>
        public int? Model => (int?)flock?.Model;

        /// <summary>How many ticks older than the newest observation the planes' controls are.</summary>
        public int TicksBehind => flock == null ? 0 : (int)(flock.Asked - flock.Answered);

        public Problem LastProblem { get; private set; }

        void OnEnable()
        {
            course = GetComponent<Course>();
            // Asking as soon as the planes have moved gives the answer until the next tick to arrive.
            StartCoroutine(Bridge.AfterEachTick(Ask));
        }

        void OnDisable()
        {
            StopAllCoroutines();
            StopServing();
        }

        void Update() => flock?.Poll(); // so that events come while the game is paused too

        void FixedUpdate()
        {
            if (folder != course.Folder || serving != (source, shippedFolder)) Serve();
            flock?.Collect();
            // A log has one tick, and slow motion may change it every frame.
            PilotFlights recording = recordPilots && tick == Time.fixedDeltaTime ? flights : null;
            tick = Time.fixedDeltaTime;
            for (int index = 0; index < Pilot.Enabled.Count; index++) Pilot.Enabled[index].Steer(flock, recording);
        }

        void Ask()
        {
            if (flock == null || folder != course.Folder) return;
            for (int index = 0; index < Pilot.Enabled.Count; index++)
                Pilot.Enabled[index].Observe(course, flock, laneSpacing);
            flock.Send();
        }

        void StopServing()
        {
            foreach (Pilot pilot in Pilot.Enabled) pilot.Leave(flock);
            flock?.Stop();
            (flock, folder, flights) = (null, null, null);
        }

        void Serve()
        {
            StopServing();
            (folder, serving) = (course.Folder, (source, shippedFolder));
            if (folder == null) return;
            if (source == PilotSource.Trained && folder.Game.IsVehicle) flights = new PilotFlights(folder);
            flock = new Flock(Bridge.FindProgram(), folder.Game, source switch
            {
                PilotSource.Trained => folder.Model,
                PilotSource.Practised => folder.Practised,
                _ => Path.Combine(Application.streamingAssetsPath, shippedFolder),
            });
            flock.ModelChanged += model => onModel.Invoke((int)model);
            flock.Failed += problem => Bridge.Report(LastProblem = problem, onError, this);
        }
    }
}
