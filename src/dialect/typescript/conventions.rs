//! The exports that a framework looks up by name, in files that it finds by their place.

use std::path::Path;

use crate::workspace::text::Text;

const HTTP_METHODS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS ALL";
const REMIX_ROUTE: &str =
    "loader action clientLoader clientAction meta links headers handle ErrorBoundary shouldRevalidate";

/// A framework's package, the name of a folder or a file, and what it looks up there.
const CONVENTIONS: [(&str, &str, &str); 15] = [
    ("astro", "pages", HTTP_METHODS),
    ("astro", "pages", "getStaticPaths prerender partial"),
    ("astro", "middleware", "onRequest"),
    ("astro", "content", "collections"),
    ("astro", "actions", "server"),
    ("@sveltejs/kit", "hooks", "handle handleError handleFetch init reroute transport"),
    ("@sveltejs/kit", "params", "match"),
    ("next", "pages", "getStaticProps getStaticPaths getServerSideProps config"),
    ("next", "app", HTTP_METHODS),
    ("next", "app", "metadata generateMetadata viewport generateViewport generateStaticParams"),
    ("next", "app", "dynamic dynamicParams revalidate fetchCache runtime maxDuration"),
    ("next", "middleware", "middleware config"),
    ("next", "proxy", "proxy config"),
    ("@react-router/dev", "routes", REMIX_ROUTE),
    ("@remix-run/dev", "routes", REMIX_ROUTE),
];

/// Whether a framework that the file's package lists would look for an export of this name in it.
pub fn is_looked_up(file: &Path, export: &str) -> bool {
    let mut conventions = CONVENTIONS.to_vec();
    conventions.retain(|(_, _, names)| names.split(' ').any(|name| name == export));
    let Some(package) = file.ancestors().find(|folder| folder.join("package.json").is_file()) else {
        return false;
    };
    let inner = file.strip_prefix(package).unwrap_or(file);
    conventions
        .retain(|(_, place, _)| inner.ancestors().any(|part| part.file_prefix() == Some(place.as_ref())));
    let lists = |framework: &str| {
        let manifest = Text::read(&package.join("package.json"));
        manifest.is_ok_and(|text| text.as_str().contains(&format!("\"{framework}\":")))
    };
    conventions.iter().any(|(framework, ..)| lists(framework))
}
