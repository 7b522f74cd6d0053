// Stand-ins for the UnityEditor members that the package uses. They are a separate assembly, as in Unity, so that
// code which ships in a game cannot use them. docs/unity.md says what each was checked against.
using System;
using System.Collections.Generic;
using UnityEngine;

[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Mockingbird.Tests")]

namespace UnityEditor
{
    public class InitializeOnLoadMethodAttribute : Attribute { }

    public static class AssemblyReloadEvents
    {
        public delegate void AssemblyReloadCallback();

        public static event AssemblyReloadCallback beforeAssemblyReload;

        internal static void Reload() => beforeAssemblyReload?.Invoke();
    }

    public sealed class FilePathAttribute : Attribute
    {
        public enum Location { PreferencesFolder, ProjectFolder }

        public FilePathAttribute(string relativePath, Location location) { }
    }

    public class ScriptableSingleton<T> : ScriptableObject where T : ScriptableObject
    {
        internal int Saves;

        public static T instance { get; } = Activator.CreateInstance<T>();

        protected virtual void Save(bool saveAsText) => Saves++;
    }

    public enum SettingsScope { User, Project }

    public class SettingsProviderAttribute : Attribute { }

    public class SettingsProvider
    {
        public SettingsProvider(string path, SettingsScope scopes, IEnumerable<string> keywords = null) { }

        public Action<string> guiHandler { get; set; }
    }

    public enum MessageType { Info, Error }

    public sealed class EditorGUILayout
    {
        internal static (string text, MessageType type) Help;

        public static void HelpBox(string message, MessageType type) => Help = (message, type);
        public static void Space() { }
        public static string TextField(GUIContent label, string text, params GUILayoutOption[] options) => text;
        public static bool Toggle(GUIContent label, bool value, params GUILayoutOption[] options) => value;
    }

    public class EditorUtility
    {
        internal static string Chosen = "";

        public static string OpenFilePanel(string title, string directory, string extension) => Chosen;
        public static void DisplayProgressBar(string title, string info, float progress) { }
        public static void ClearProgressBar() { }
    }

    public sealed class MenuItem : Attribute { public MenuItem(string itemName) { } }

    public sealed class MenuCommand
    {
        public UnityEngine.Object context;

        public MenuCommand(UnityEngine.Object inContext) => context = inContext;
    }

    public class Undo
    {
        public static void RecordObject(UnityEngine.Object objectToUndo, string name) { }
    }

    public sealed class PrefabUtility
    {
        public static void RecordPrefabInstancePropertyModifications(UnityEngine.Object targetObject) { }
    }

    public enum BuildTarget { StandaloneOSX, StandaloneWindows, StandaloneWindows64, StandaloneLinux64, WebGL }
}

namespace UnityEditor.AssetImporters
{
    public abstract class ScriptedImporter : UnityEngine.Object
    {
        public abstract void OnImportAsset(AssetImportContext ctx);
    }

    public class ScriptedImporterAttribute : Attribute { public ScriptedImporterAttribute(int version, string ext) { } }

    public class AssetImportContext
    {
        readonly List<UnityEngine.Object> added = new List<UnityEngine.Object>();

        public string assetPath { get; internal set; }
        public UnityEngine.Object mainObject { get; private set; }

        public void AddObjectToAsset(string identifier, UnityEngine.Object obj) => added.Add(obj);
        public void SetMainObject(UnityEngine.Object obj) => mainObject = added[added.IndexOf(obj)];
        public void LogImportError(string msg, UnityEngine.Object obj = null) => Debug.LogError(msg, obj);
    }
}

namespace UnityEditor.Build
{
    public class BuildFailedException : Exception
    {
        public BuildFailedException(string message) : base(message) { }
    }

    public interface IOrderedCallback
    {
        int callbackOrder { get; }
    }

    public interface IPreprocessBuildWithReport : IOrderedCallback
    {
        void OnPreprocessBuild(Reporting.BuildReport report);
    }

    public interface IPostprocessBuildWithReport : IOrderedCallback
    {
        void OnPostprocessBuild(Reporting.BuildReport report);
    }
}

namespace UnityEditor.Build.Reporting
{
    public sealed class BuildReport : UnityEngine.Object
    {
        public BuildSummary summary { get; internal set; }
    }

    public struct BuildSummary
    {
        public BuildTarget platform { get; internal set; }
        public string outputPath { get; internal set; }
    }
}
