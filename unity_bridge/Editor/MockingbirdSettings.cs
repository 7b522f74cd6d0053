using System.IO;
using Mockingbird.Core;
using UnityEditor;
using UnityEngine;

namespace Mockingbird.Editor
{
    /// <summary>Which program Play mode launches, and which each platform's build ships.</summary>
    [FilePath("ProjectSettings/Mockingbird.asset", FilePathAttribute.Location.ProjectFolder)]
    public sealed class MockingbirdSettings : ScriptableSingleton<MockingbirdSettings>
    {
        public string program = "";
        public bool shipWithGame = true;
        public bool shipOnWindows = true, shipOnMacOS = true, shipOnLinux = true;
        public string windows = "", macOS = "", linux = "";

        internal static string Cache => Path.GetFullPath("Library/Mockingbird");

        internal static Platform Here => Application.platform switch
        {
            RuntimePlatform.WindowsEditor => Platform.Windows,
            RuntimePlatform.OSXEditor => Platform.MacOS,
            _ => Platform.Linux,
        };

        internal string ForPlayMode => string.IsNullOrWhiteSpace(program) ? ForBuild(Here) : program;

        internal string ForBuild(Platform platform)
        {
            string own = platform switch { Platform.Windows => windows, Platform.MacOS => macOS, _ => linux };
            return string.IsNullOrWhiteSpace(own) ? program : own;
        }

        internal bool ShipsOn(Platform platform) => shipWithGame &&
            platform switch { Platform.Windows => shipOnWindows, Platform.MacOS => shipOnMacOS, _ => shipOnLinux };

        public void Store() => Save(saveAsText: true);

        /// <summary>Launches Play mode's program, and says what it is or what is wrong with it.</summary>
        public (bool works, string verdict) Check()
        {
            try
            {
                Installation found = Runnable(ForPlayMode, Cache, Here);
                string version = new Launcher(found.Executable).Check();
                return (true, found.FrozenFor == null
                    ? $"{version} works in Play mode. Players have no Python, so builds need a frozen one, below."
                    : $"{version} works, in Play mode and in builds for {found.FrozenFor}.");
            }
            catch (Problem problem)
            {
                return (false, problem.ToString());
            }
        }

        [InitializeOnLoadMethod]
        static void Connect()
        {
            Bridge.FindProgram = () =>
            {
                // Settings can be read only here, and unpacking is too slow to do here.
                (string setting, string cache, Platform here) = (instance.ForPlayMode, Cache, Here);
                return new Launcher(() => Runnable(setting, cache, here).Executable);
            };
            Bridge.StopWhenQuitting();
            // A reload would wait for ever on a thread that is reading a pipe.
            AssemblyReloadEvents.beforeAssemblyReload += Worker.StopAll;
        }

        static Installation Runnable(string setting, string cache, Platform here)
        {
            Installation found = Installation.Find(setting, cache);
            return (found.FrozenFor ?? here) == here
                ? found
                : throw Installation.Unusable($"{setting} is for {found.FrozenFor}, and this Editor runs on {here}.");
        }
    }
}
