using System;
using System.IO;
using StandIns;
using UnityEngine;
using static Mockingbird.Tests.Runner;
using static Mockingbird.Tests.Scene;

namespace Mockingbird.Tests
{
    static class VehicleTests
    {
        /// <summary>No Rigidbody: it drives its transform round a circle, at 20 m/s and half a radian a second.</summary>
        sealed class Cart : MonoBehaviour, IVehicle
        {
            public readonly float[] Controls = { -0.3f, 1 };
            public bool MovesEachFrame, TurnsEachFrame;

            public void GetControls(Span<float> controls) => Controls.CopyTo(controls);

            public void SetControls(Span<float> controls) => controls.CopyTo(Controls);

            void FixedUpdate() => Drive(!MovesEachFrame, !TurnsEachFrame);

            void Update() => Drive(MovesEachFrame, TurnsEachFrame);

            void Drive(bool move, bool turn)
            {
                Quaternion heading = Quaternion.Euler(0, 0.5f * Mathf.Rad2Deg * (float)Time.timeAsDouble, 0);
                if (move) transform.position = heading * new Vector3(-40, 0, 0);
                if (turn) transform.rotation = heading;
            }
        }

        static Course KartCourse()
        {
            Course course = FlightCourse(Mock);
            course.Adopt(Kart);
            return course;
        }

        /// <summary>For pytest to read: carts that move in ticks, frames or both, under frames of 4 to 70 ms.</summary>
        public static void RecordCartsUnderUnevenFrames()
        {
            KartCourse();
            foreach (var (moves, turns) in new[] { (false, false), (true, true), (false, true) })
            {
                Cart cart = New<Cart>();
                (cart.MovesEachFrame, cart.TurnsEachFrame) = (moves, turns);
                cart.gameObject.AddComponent<FlightRecorder>();
            }
            for (int frame = 0; frame < 400; frame++) Loop.Frame(new[] { 0.004f, 0.007f, 0.07f, 0.019f }[frame % 4]);
            NoErrors();
        }

        [Test] public static void ACartIsFlownWithItsOwnControlsAndARespawnIsNotTakenForSpeed()
        {
            Serve(Kart);
            PilotService service = Served(KartCourse());
            Cart cart = New<Cart>();
            Pilot pilot = cart.gameObject.AddComponent<Pilot>();
            for (int frame = 0; frame < 4; frame++) AnsweredFrame(service);
            Same(new[] { 0.5f, 0 }, cart.Controls);

            cart.enabled = false;
            cart.transform.position = new Vector3(0, 0, 300);
            pilot.Respawned();
            for (int frame = 0; frame < 4; frame++)
            {
                AnsweredFrame(service);
                Equal(0, MotionTracker.Of(cart).State.Velocity.magnitude);
            }
            Check(pilot.HasControls, "the pilot did not come back");
            NoErrors();
        }

        [Test] public static void ASlowFrameHoldsTheControlsButAHangLetsGoWithinHalfASecond()
        {
            Serve(Kart);
            PilotService service = Served(KartCourse());
            Cart cart = New<Cart>();
            cart.gameObject.AddComponent<Pilot>();
            for (int frame = 0; frame < 4; frame++) AnsweredFrame(service);
            Tell("hold");
            Loop.Frame(0.001f);
            Loop.Frame(1 / 3f);
            Equal(0.5f, cart.Controls[0]);
            Loop.Frame(0.22f);
            Equal(0, cart.Controls[0]);
            File.Delete("hold");
        }

        [Test] public static void APlaneOnACourseWithOtherControlsIsToldWhatToImplement()
        {
            KartCourse();
            New<Glider>().gameObject.AddComponent<FlightRecorder>();
            Frames(2);
            Mentions("implements IVehicle", string.Concat(Debug.Errors));
        }
    }
}
