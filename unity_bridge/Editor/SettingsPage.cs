using System.IO;
using UnityEditor;
using UnityEngine;

namespace Mockingbird.Editor
{
    /// <summary>Edit > Project Settings > Mockingbird.</summary>
    internal static class SettingsPage
    {
        static (bool works, string verdict) lastCheck;

        [SettingsProvider]
        static SettingsProvider Create() =>
            new SettingsProvider("Project/Mockingbird", SettingsScope.Project) { guiHandler = _ => Draw() };

        static void Draw()
        {
            MockingbirdSettings settings = MockingbirdSettings.instance;
            PathField(ref settings.program, "Program",
                "A release archive, a frozen build's folder, or a pip-installed mockingbird. Play mode launches it.");
            if (GUILayout.Button("Check")) Check(settings);
            if (lastCheck.verdict != null)
                EditorGUILayout.HelpBox(lastCheck.verdict, lastCheck.works ? MessageType.Info : MessageType.Error);

            EditorGUILayout.Space();
            ShipToggle(ref settings.shipWithGame, "Ship With Game");
            if (!settings.shipWithGame) return;
            Target(ref settings.shipOnWindows, ref settings.windows, "Windows");
            Target(ref settings.shipOnMacOS, ref settings.macOS, "macOS");
            Target(ref settings.shipOnLinux, ref settings.linux, "Linux");
        }

        static void Target(ref bool ship, ref string program, string platform)
        {
            const string tip = "The frozen build, or its archive, for this platform. If empty, the program above.";
            ShipToggle(ref ship, $"Ship On {platform}");
            if (ship) PathField(ref program, $"{platform} Builds", tip);
        }

        static void ShipToggle(ref bool setting, string label)
        {
            var content = new GUIContent(label, "Off: builds can record and fly, but cannot train.");
            if (EditorGUILayout.Toggle(content, setting) == setting) return;
            setting = !setting;
            MockingbirdSettings.instance.Store();
        }

        static void PathField(ref string setting, string label, string tooltip)
        {
            GUILayout.BeginHorizontal();
            string path = EditorGUILayout.TextField(new GUIContent(label, tooltip), setting);
            bool browse = GUILayout.Button("Browse", GUILayout.Width(70));
            GUILayout.EndHorizontal();
            if (browse)
            {
                string chosen = EditorUtility.OpenFilePanel("Choose an archive, or the mockingbird executable", "", "");
                // A path inside the project also holds on a colleague's machine.
                string inside = chosen == "" ? path : Path.GetRelativePath(".", chosen).Replace('\\', '/');
                path = chosen != "" && inside.StartsWith("..", System.StringComparison.Ordinal) ? chosen : inside;
            }
            if (path != setting)
            {
                (setting, lastCheck) = (path, default);
                MockingbirdSettings.instance.Store();
            }
            if (browse) GUIUtility.ExitGUI(); // the file panel has upset this pass's layout
        }

        static void Check(MockingbirdSettings settings)
        {
            EditorUtility.DisplayProgressBar("Mockingbird", "Unpacking and starting the program", 0.5f);
            try
            {
                lastCheck = settings.Check();
            }
            finally
            {
                EditorUtility.ClearProgressBar();
            }
            GUIUtility.ExitGUI();
        }
    }
}
