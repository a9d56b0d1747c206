//! Java projects.

use super::*;
use crate::real::samples::further::ECLIPSE;

const SOURCE: &str =
    "//- src/shop/Till.java\npackage shop;\npublic class Till { int $0greet() { return greet(); } }\n";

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

const JDTLS: &[&str] = &["jdtls"];

const SOURCES: &str = "
//- src/shop/cart/Item.java
package shop.cart;
public class Item { public int $0greet() { int cart = 1; return cart; } }
//- test/shop/Main.java
package shop;
import shop.cart.Item;
public class Main { int n = new Item().greet(); }
//- beans.xml
<bean class=\"shop.cart.Item\"/>
";

#[test]
#[ignore = "needs tests/install-servers --all"]
fn source_roots_come_from_package_lines() {
    on_each(JDTLS, SOURCES, |project| {
        project.configure(json!({ "jdtls": { "timeout": 170 } }));
        let mut client = project.serve(&["--timeout", "170"]);
        assert_finds_all(project, &mut client);
        assert_eq!(errors(&mut client, "test/shop/Main.java"), "");
        project.write("tools/Tool.java", "class Tool { int n = new shop.cart.Item().greet(); }\n");
        assert_renames_all(project, &mut client);

        client.ok("lsp_rename", json!({ "symbol": "src/shop/cart/Item.java:2:cart", "newName": "count" }));
        let message =
            client.fails("edit_refused", "lsp_rename", json!({ "symbol": "Item", "newName": "Good" }));
        assert!(message.contains("beans.xml:1"), "{message}");
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn failed_import_is_an_error_with_its_cause() {
    let manifest = "//- pom.xml\n<project><modelVersion>4.0.0</modelVersion>\
        <groupId>a</groupId><artifactId>a</artifactId><version>1</version></project>";
    let Some(mut project) = installed::project(JDTLS, &format!("{SOURCES}{manifest}")) else { return };
    // Maven gets an empty repository, and may fetch nothing.
    project.env.insert("JAVA_TOOL_OPTIONS", format!("-Duser.home={}", project.base.display()).into());
    let offline = json!({ "java": { "import": { "maven": { "offline": { "enabled": true } } } } });
    let entry = json!({ "init_options": { "settings": offline }, "settings": offline, "timeout": 170 });
    project.configure(json!({ "jdtls": entry }));
    let mut client = project.serve(&["--timeout", "170"]);
    let message = client.fails("server_failed", "lsp_find_references", project.cursor());
    assert!(message.contains("could not be resolved"), "{message}");
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn two_servers_of_one_project_keep_their_data_apart() {
    on_each(JDTLS, SOURCE, |project| {
        let mut clients = [project.serve(&["--timeout=170"]), project.serve(&["--timeout=170"])];
        for client in &mut clients {
            assert_finds_all(project, client);
        }
        let caches = fs::read_dir(project.base.join("cache/lspipe/jdtls")).unwrap();
        let cache = caches.map(|entry| entry.unwrap().path()).next().unwrap();
        assert!(["data-1", "data-2"].iter().all(|folder| cache.join(folder).join(".metadata").is_dir()));
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_namesake_in_a_library_is_another_symbol() {
    let fixture = "//- Till.java\nclass Till { int size() { return size() + java.util.List.of().size(); } }";
    on_each(JDTLS, fixture, |project| {
        let mut client = project.serve(&["--timeout=170"]);
        client.ok("lsp_rename", json!({ "symbol": "Till.size", "newName": "count" }));
        assert!(project.read("Till.java").contains("count() + java.util.List.of().size()"));
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_variable_before_instanceof_is_no_method() {
    let fixture = "//- A.java\nclass A {\n  int $0size() { return 1; }
  boolean fits(Object size) { return !(size instanceof Number && this instanceof A); }\n}";
    on_each(JDTLS, fixture, |project| {
        rename(project, &mut project.serve(&["--timeout=170"]), "count");
        assert_eq!((mentions(project, "count").len(), mentions(project, "size").len()), (1, 2));
    });
}
