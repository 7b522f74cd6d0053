using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Mockingbird.Samples
{
    /// <summary>The player against their own pilots, on a course that they have never flown.</summary>
    public sealed class Race
    {
        const int Laps = 2;

        readonly Transform gates;
        readonly SamplePlane player;
        readonly List<Pilot> rivals = new List<Pilot>();
        int gatesPassed, rivalsHome;
        string result;

        /// <summary>The gate that the player must pass next.</summary>
        public Transform NextGate => gates.GetChild((gatesPassed + 1) % gates.childCount);

        public string Standing => result ?? $"Fly through the red gate. Lap {gatesPassed / gates.childCount + 1} " +
            $"of {Laps}, place {1 + rivals.Count(rival => rival.Progress > Progress)} of {rivals.Count + 1}.";

        /// <summary>The player is given the benefit of the way to the next gate.</summary>
        float Progress => (gatesPassed + 1f) / gates.childCount;

        public Race(PilotRoute route, SamplePlane player, IEnumerable<Pilot> pilots)
        {
            (gates, this.player) = (route.transform, player);
            foreach (Pilot pilot in pilots)
            {
                (pilot.route, pilot.variety, pilot.pace) = (route, 0.5f, 0.9f + 0.05f * (rivals.Count % 4));
                pilot.onLap.AddListener(laps => rivalsHome += laps == Laps ? 1 : 0);
                rivals.Add(pilot);
            }
        }

        /// <summary>Call each tick.</summary>
        public void Judge()
        {
            if (result != null || (player.State.Position - NextGate.position).magnitude > Scenery.GateRadius) return;
            if (++gatesPassed == Laps * gates.childCount)
                result = $"You finished in place {rivalsHome + 1} of {rivals.Count + 1}.";
        }

        /// <summary>After a crash, the player begins again from the grid, as a pilot does.</summary>
        public void Restart() => gatesPassed = 0;
    }
}
