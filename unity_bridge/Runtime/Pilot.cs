using System.Collections.Generic;
using Mockingbird.Core;
using UnityEngine;

namespace Mockingbird
{
    public enum ControlStyle { Dithered, Smooth }

    /// <summary>Flies the plane or agent that it sits on, with the answers of its course's PilotService.</summary>
    [AddComponentMenu("Mockingbird/Pilot"), DisallowMultipleComponent]
    public sealed class Pilot : MonoBehaviour
    {
        internal static readonly List<Pilot> Enabled = new List<Pilot>();

        [Tooltip("If empty, the scene's Course. It needs a Pilot Service beside it.")]
        public Course course;

        [Tooltip("Below 1, the model's own setting, which suits most games. " +
                 "1 is random, 2.72 is as learned, and more is more decisive.")]
        [Range(0, 10)]
        public float obedience;

        [Tooltip("Dithered: one whole action each tick, like tapping keys. " +
                 "Smooth: the mean of what the pilot might do, like holding a stick.")]
        public ControlStyle controls;

        Flock flock;
        Seat seat;
        IAgent agent;
        Tape tape;
        long? taped; // the model whose flight is on the tape
        bool takenOver, wrecked;

        /// <summary>
        /// Whether the plane is the pilot's. While it is, your input code should leave the controls alone.
        /// </summary>
        public bool IsFlying => isActiveAndEnabled && !takenOver;

        /// <summary>
        /// False from spawning until the first answer. Until then the plane keeps the controls that it had.
        /// </summary>
        public bool HasControls => seat != null && seat.HasControls;

        /// <summary>
        /// Call after moving the plane to a spawn point, so that the pilot chooses a route from there.
        /// </summary>
        public void Respawned()
        {
            EndFlight(crashed: false);
            wrecked = false;
            seat?.Reset();
        }

        /// <summary>Call when the plane crashes, so that the next training knows where pilots come to grief.</summary>
        public void Crashed()
        {
            EndFlight(crashed: true);
            wrecked = true;
        }

        /// <summary>
        /// Gives the plane to the player. A FlightRecorder on it marks these frames as ones to learn from.
        /// </summary>
        public void TakeOver()
        {
            takenOver = true;
            LeaveSeat();
        }

        public void HandBack() => takenOver = false;

        internal void Observe(Course served, Flock serving, float laneSpacing)
        {
            if (takenOver || Course.Or(course) != served) return;
            tape?.FinishFrame();
            if (flock != serving)
            {
                LeaveSeat();
                (flock, agent) = (serving, served.AgentBeside(this));
                if (agent != null) seat = flock.Join();
            }
            if (seat == null) return;
            (seat.Obedience, seat.Smooth) = (obedience, controls == ControlStyle.Smooth);
            if (agent is PlaneAgent plane) plane.ObserveInLane(seat, laneSpacing);
            else agent.Observe(seat.Features);
        }

        /// <param name="flights">Null while no flight should be recorded.</param>
        internal void Steer(Flock serving, PilotFlights flights)
        {
            if (flock != serving || !HasControls) return;
            bool worthKeeping = flights != null && !wrecked && !Training.AnyUnderWay &&
                                !(TryGetComponent(out FlightRecorder recorder) && recorder.IsRecording);
            if (!worthKeeping || taped != flock.Model || tape?.Log.IsOpen == false) EndFlight(crashed: false);
            if (worthKeeping && tape == null && flights.TryOpen(flock.Model.Value, Time.fixedDeltaTime) is { } log)
                (tape, taped) = (new Tape(log, agent, flock.Game), flock.Model);
            tape?.BeginFrame(human: false);
            agent.SetControls(seat.Controls);
        }

        /// <summary>Lets go of a flock that is about to stop.</summary>
        internal void Leave(Flock stopping)
        {
            if (flock == stopping) LeaveSeat();
        }

        void EndFlight(bool crashed)
        {
            tape?.End(crashed);
            tape = null;
        }

        void Start()
        {
            Course current = Course.Or(course);
            if (current == null || !current.TryGetComponent(out PilotService _))
                Debug.LogWarning("Mockingbird: this Pilot needs a Course with a Pilot Service beside it.", this);
        }

        void OnEnable() => Enabled.Add(this);

        void OnDisable()
        {
            Enabled.Remove(this);
            LeaveSeat();
        }

        void LeaveSeat()
        {
            EndFlight(crashed: false);
            if (seat != null) flock.Leave(seat);
            (flock, seat) = (null, null);
        }
    }
}
