//! Data files that are more than plain data.

use super::*;

#[test]
#[ignore = "needs tests/install-servers --all"]
fn templates_and_custom_tags_are_no_errors() {
    let fixture = "//- chart/Chart.yaml\nname: web
//- chart/templates/service.yaml\n{{- if .Values.expose }}\nname: {{ .Release.Name }}-web\n{{- end }}
//- database.yml\n<% if true %>\nname: a\n<% end %>
//- stack.yaml\nName: !Sub x\nPair: !Join [a, !Ref b]";
    on_each(&["yaml-language-server"], fixture, |project| {
        let done = project.run(&["check"]);
        assert_eq!(done.code, Some(0), "{done:?}");
        project.write("stack.yaml", "Name: !Sub x\nRun: \"${{ a }}\"\nPair: a: b\n");
        assert_eq!(project.run(&["check"]).code, Some(1));
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_schema_that_cannot_be_fetched_is_a_gap_and_no_error() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // It hangs up on each caller.
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let fixture = format!("//- a.yaml\n# yaml-language-server: $schema=http://{address}/a.json\nname: web");
    on_each(&["yaml-language-server"], &fixture, |project| {
        let done = project.run(&["check"]);
        assert!(done.code == Some(2) && done.stderr.contains("schema"), "{done:?}");
        assert_eq!(project.run(&["check", "--allow-assumed"]).code, Some(0));
    });
}
