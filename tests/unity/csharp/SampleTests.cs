using System;
using System.Linq;
using Mockingbird.Samples;
using StandIns;
using UnityEngine;
using static Mockingbird.Tests.Runner;
using static Mockingbird.Tests.Scene;

namespace Mockingbird.Tests
{
    static class SampleTests
    {
        static void Click(string button)
        {
            GUILayout.Clicked = button;
            Loop.Frame();
            Check(GUILayout.Clicked == null, $"there is no button \"{button}\"");
        }

        static void Press(KeyCode less, KeyCode more, float wish) =>
            (Input.Held[(int)less], Input.Held[(int)more]) = (wish < -0.4f, wish > 0.4f);

        static float TurnOf(Rigidbody body)
        {
            Vector3 at = body.position, velocity = PlaneState.Of(body).Velocity;
            return (at.z * velocity.x - at.x * velocity.z) / (at.x * at.x + at.z * at.z) * 0.02f / (2 * MathF.PI);
        }

        static float OffTheLap(Rigidbody body)
        {
            Vector3 at = body.position;
            return new Vector3(new Vector3(at.x, 0, at.z).magnitude - Scenery.LapRadius, at.y - Scenery.LapHeight, 0).magnitude;
        }

        [Test] public static void KeysChooseTheModeAndFlyWhereverTheSchoolWasPut()
        {
            Play(Mock);
            var place = new GameObject("School");
            place.transform.position = new Vector3(30, 200, -5);
            place.AddComponent<FlightSchool>();
            Equal(0, place.transform.position.magnitude);
            foreach (var (key, planes) in new[] { (KeyCode.Alpha4, 13), (KeyCode.Alpha3, 13), (KeyCode.Alpha1, 1), (KeyCode.Alpha2, 0) })
            {
                (Input.Tapped, Input.Held[(int)KeyCode.D]) = (key, true);
                Loop.Frame();
                Equal((planes, planes == 0), (Loop.Bodies.Count, place.GetComponent<PilotTrainer>().IsTraining));
                if (planes == 1) Equal(1, Loop.Bodies[0].GetComponent<SamplePlane>().Controls.roll);
            }
        }

        [Test] public static void TheRaceSendsASecondCourseAndPlacesThePlayer()
        {
            Play(Mock);
            FlightSchool school = New<FlightSchool>();
            school.GetComponent<PilotService>().useProgram = true;
            Click("[4] Race Your Pilots");
            AnsweredFrame(school.GetComponent<PilotService>());
            Mentions("closed=True points=[-200.0, 60.0, 0.0, ", Lines("orders")[0]);
            foreach (string order in new[] { "obstacles=", "pace=[0.9, 0.95", "radius=6.0", "routes=[1, 1", "variety=0.5" })
                Mentions(order, Lines("orders")[1]);
            Mentions("Lap 1 of 2", GUILayout.Shown);
            Transform gates = Loop.Bodies[1].GetComponent<Pilot>().route.transform;
            for (int gate = 1; gate <= 24; gate++)
            {
                Loop.Bodies[0].position = gates.GetChild(gate % 12).position;
                AnsweredFrame(school.GetComponent<PilotService>());
            }
            Mentions("finished in place 13 of 13", GUILayout.Shown); // the mock's pilots take four ticks a lap
            NoErrors();
        }

        [Test] public static void ALapTappedOutOnTheKeyboardTrainsPilotsThatFlyItAndRaceElsewhere()
        {
            Play(Real);
            Camera.main = New<Camera>();
            FlightSchool school = New<FlightSchool>();

            Click("[1] Record a Flight");
            Rigidbody player = Loop.Bodies.Single();
            float laps = 0, furthest = 0;
            for (int tick = 0; laps < 1.1f; tick++, laps += TurnOf(player))
            {
                var (pitch, roll) = ScriptedPlayer.Stick(player.position.Plain, player.rotation.Plain,
                    PlaneState.Of(player).Velocity.Plain, Scenery.LapRadius, Scenery.LapHeight, tick * 0.02f);
                if (tick % 6 == 0) Press(KeyCode.W, KeyCode.S, pitch); // a key is down for an eighth of a second at least
                if (tick % 6 == 0) Press(KeyCode.A, KeyCode.D, roll);
                Loop.Frame();
                Check((furthest = Math.Max(furthest, OffTheLap(player))) < 50, "the scripted player strayed");
            }
            Console.WriteLine($"The scripted player kept within {furthest:F0} m of the lap.");
            Array.Clear(Input.Held, 0, Input.Held.Length);

            Click("[2] Train AI on Recorded Flights");
            PilotTrainer trainer = school.GetComponent<PilotTrainer>();
            Until(() => !trainer.IsTraining, Loop.Frame);
            Console.WriteLine(GUILayout.Shown);
            NoErrors();

            Click("[3] Fly with AI");
            var flown = new float[Loop.Bodies.Count];
            furthest = 0;
            for (int tick = 0; tick < 3000; tick++)
            {
                AnsweredFrame(school.GetComponent<PilotService>());
                for (int plane = 0; plane < flown.Length; plane++) flown[plane] += TurnOf(Loop.Bodies[plane]);
                furthest = Math.Max(furthest, Loop.Bodies.Max(OffTheLap));
            }
            Console.WriteLine($"{flown.Length} pilots flew at least {flown.Min():F1} laps, within {furthest:F0} m of the lap.");
            Check(flown.Length == 13 && flown.Min() > 1.3f && furthest < 70, "a pilot strayed or dawdled");

            Input.Held[(int)KeyCode.Space] = Input.Held[(int)KeyCode.E] = true;
            Frames(2);
            Equal(new FlightControls(0.7f, 0, 0, 1), Loop.Bodies[0].GetComponent<SamplePlane>().Controls);
            Array.Clear(Input.Held, 0, Input.Held.Length);
            Race(school, useProgram: false);
            Race(school, useProgram: true);
            NoErrors();
        }

        static void Race(FlightSchool school, bool useProgram)
        {
            PilotService service = school.GetComponent<PilotService>();
            service.useProgram = useProgram;
            Click("[4] Race Your Pilots");
            Rigidbody player = Loop.Bodies[0];
            Pilot[] rivals = Loop.Bodies.Skip(1).Select(body => body.GetComponent<Pilot>()).ToArray();
            var referee = new Referee(rivals.Length, Enumerable.Range(0, 12)
                .Select(gate => rivals[0].route.transform.GetChild(gate).position.Plain).ToArray());
            for (int tick = 0; tick < 3500; tick++)
            {
                player.position = new Vector3(0, 500, 0); // the player sits this one out
                AnsweredFrame(service);
                referee.Watch(plane => Loop.Bodies[1 + plane].position.Plain);
            }
            Console.WriteLine($"Program: {useProgram}. {referee}");
            Check(rivals.Min(rival => rival.Progress) > 1, "a pilot crashed or dawdled");
            Check(referee.WidestMiss < Scenery.GateRadius, "a pilot missed a gate");
            Check(referee.Closest > Scenery.Wingspan, "two pilots collided");
        }
    }
}
