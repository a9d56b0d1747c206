//! Formatting with real servers, in projects that have a style of their own.

use super::*;

#[track_caller]
fn formatted(project: &Project, path: &str) -> String {
    let done = project.run(&["format", path]);
    assert_eq!(done.code, Some(0), "{done:?}");
    project.read(path)
}

#[test]
fn typescript_follows_editorconfig() {
    let fixture =
        "//- tsconfig.json\n{}\n//- .editorconfig\n[*.ts]\nindent_style = tab\ninsert_final_newline = true\n";
    on_each(&["tsc", "typescript-language-server"], fixture, |project| {
        project.write("a.ts", "export function one() {\nreturn 1;\n}");
        assert_eq!(formatted(project, "a.ts"), "export function one() {\n\treturn 1;\n}\n");
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_biome_project_is_formatted_by_biome() {
    let fixture = r#"
//- biome.json
{ "javascript": { "formatter": { "quoteStyle": "single" } } }
//- a.ts
export const a   = "a"
"#;
    let Some(project) = installed::project(&["tsc", "biome"], fixture) else { return };
    assert_eq!(formatted(&project, "a.ts"), "export const a = 'a';\n");
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn yaml_templates_keep_their_meaning() {
    on_each(&["yaml-language-server"], "", |project| {
        for template in ["name: {{ .Release.Name }}\n", "name: '{{ .Values.json }}'\n"] {
            project.write("a.yaml", template);
            let done = project.run(&["format", "a.yaml"]);
            assert!(
                done.code == Some(2) && done.stderr.contains("a.yaml:1 is part of a template"),
                "{done:?}"
            );
            assert_eq!(project.read("a.yaml"), template);
        }
        project.write("a.yaml", "a:    ${{ b }}\nc: \"{{ d }}\"\n");
        assert_eq!(formatted(project, "a.yaml"), "a: ${{ b }}\nc: \"{{ d }}\"\n");
    });
}
