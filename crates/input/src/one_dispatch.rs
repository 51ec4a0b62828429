//! Choosing a dispatch, for a command that works on exactly one.

use std::path::{Component, Path};

use att_model::{Code, Result, WaveSource};

use crate::dispatches::{Opened, Prefer};
use crate::input::Input;
use crate::places::Place;
use crate::selection::Selection;

/// How many dispatches an error lists.
const LISTED: usize = 20;

/// The dispatch that was chosen.
pub struct OneDispatch {
    /// Where it lies.
    pub place: Place,
    /// Its waves.
    pub opened: Opened,
    /// As [`crate::Selected::notes`].
    pub notes: Vec<String>,
}

impl Input {
    /// Opens the only dispatch that has the selection's numbers and, if that is given, the UI folder `ui`.
    pub fn open_only(&self, prefer: Prefer, ui: Option<&Path>, selection: &Selection) -> Result<OneDispatch> {
        let capture = self.find_raw();
        let all = self.places_in(&capture)?;
        let mut chosen: Vec<Place> =
            all.iter().filter(|place| ui.is_none_or(|ui| self.is_ui_folder_of(place, ui))).cloned().collect();
        let mut notes = Vec::new();
        // An id is in a dispatch's name, but to learn the launch numbers all must be opened.
        if selection.launches.is_empty() && selection.ids_or_launches.is_empty() {
            let ids = &selection.dispatch_ids;
            chosen.retain(|place| {
                ids.is_empty() || place.name.is_some_and(|name| ids.contains(&name.dispatch))
            });
        } else {
            let opened = self.open_places(&capture, &chosen, prefer)?;
            let infos: Vec<_> = opened.iter().flatten().map(WaveSource::info).collect();
            let choice = selection.among(&infos);
            let mut is_chosen = opened.iter().map(|it| it.as_ref().is_ok_and(|it| choice.takes(it.info())));
            chosen.retain(|_| is_chosen.next() == Some(true));
            notes = choice.notes;
        }
        let place = self.only(chosen.iter().collect(), &all)?;
        let opened = self.open_places(&capture, std::slice::from_ref(&place), prefer)?.swap_remove(0)?;
        Ok(OneDispatch { place, opened, notes })
    }

    /// `ui` may be relative to the root, or any path that leads to the folder.
    fn is_ui_folder_of(&self, place: &Place, ui: &Path) -> bool {
        let parts = ui.components().filter(|part| *part != Component::CurDir);
        Path::new(&place.path).components().eq(parts)
            || ui.canonicalize().is_ok_and(|ui| ui == self.unpacked().join(&place.path))
    }

    fn only(&self, chosen: Vec<&Place>, all: &[Place]) -> Result<Place> {
        let root = self.path().display();
        let (code, message, listed) = match chosen[..] {
            [only] => return Ok(only.clone()),
            [] => {
                (Code::NoSuchDispatch, format!("{root} has no such dispatch; it has"), all.iter().collect())
            }
            _ => (
                Code::DispatchAmbiguous,
                format!("{root} has {} dispatches to choose from", chosen.len()),
                chosen,
            ),
        };
        let names: String = listed.iter().take(LISTED).map(|place| format!("\n{}", place.path)).collect();
        let hint = "name one with --ui, or by --launch or --dispatch-id";
        Err(code.error(format!("{message}:{names}")).hint(hint))
    }
}
