//! Java projects.

use super::*;

const SOURCE: &str =
    "//- src/shop/Till.java\npackage shop;\npublic class Till { int $0greet() { return greet(); } }\n";

const ECLIPSE: &str = r#"
//- .project
<projectDescription>
  <name>shop</name>
  <buildSpec><buildCommand><name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>
  <natures><nature>org.eclipse.jdt.core.javanature</nature></natures>
</projectDescription>
//- .classpath
<classpath>
  <classpathentry kind="src" path="src"/>
  <classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/>
  <classpathentry kind="output" path="classes"/>
</classpath>
"#;

#[test]
#[ignore = "needs tests/install-servers --all"]
fn asking_writes_no_file_into_the_project() {
    for manifests in ["", ECLIPSE] {
        on_each(&["jdtls"], &format!("{manifests}{SOURCE}"), |project| {
            let (before, mut client) = (project.snapshot(), project.serve(&["--timeout=170"]));
            assert_finds_all(project, &mut client);
            client.finish();
            assert_eq!(project.snapshot(), before);
        });
    }
}
