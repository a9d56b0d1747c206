//! Against real language servers, which `tests/install-servers` installs.

mod catalogue;
mod go_install;
mod installed;
mod places;
mod projects;
mod random;
mod samples;
mod scenarios;
mod table;
mod trial;
