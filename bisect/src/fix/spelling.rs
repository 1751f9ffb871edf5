//! Changes to how the options are spelled, which keep what they mean.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use clrr_source::lex::{self, Kind};
use clrr_source::options::{Item, Options, quoted_if_spaced};

use super::options::{Slot, each_slot, flag};
use super::{Case, Fix, Remedy, remedy};

const UNQUOTED_SPACE: &str = "a space with no quotes around it in an option's value";

pub(super) fn repairs(case: &Case) -> Vec<Fix> {
    each_slot(case, |slot| {
        let mut fixes = vec![
            slot.single_spaces(),
            slot.unquote_folders(),
            slot.drop_dangling(),
        ];
        fixes.extend(slot.close_up_values());
        fixes.extend(slot.quote_spaces());
        fixes.extend(slot.decimal_points());
        fixes.extend(slot.point_at_headers());
        fixes.extend(slot.rename_folders());
        fixes.push(slot.rewrite(
            remedy(
                "the space between -I and its folder",
                "write each include folder right after its -I",
            ),
            |item| {
                item.include_folder()
                    .filter(|_| !item.is_quoted())
                    .map(|folder| flag("-I", &folder))
            },
        ));
        fixes
    })
}

impl Slot<'_> {
    fn rewrite(&self, step: Remedy, new_text: impl Fn(&Item) -> Option<BString>) -> Fix {
        let mut options = self.options.clone();
        for item in &mut options.items {
            item.text = new_text(item).unwrap_or(item.text.clone());
        }
        self.fix(step, &options)
    }

    /// The options with each value that has spaces in it and no quotes as one item.
    fn as_meant(&self) -> Self {
        let mut options = Options {
            items: Vec::new(),
            ..self.options.clone()
        };
        let mut index = 0;
        while let Some(item) = self.options.items.get(index) {
            let mut joined = self.options.with_strays(index);
            joined.retain(|_| item.flag_and_argument().is_some());
            index += 1 + joined.len();
            options.items.push(joined.pop().unwrap_or(item.clone()));
        }
        Self { options, ..*self }
    }

    fn single_spaces(&self) -> Fix {
        let mut options = Options::default();
        for item in &self.options.items {
            let words = clrr_source::options::words(&item.text);
            options.push(bstr::join(
                " ",
                words.into_iter().map(|word| &item.text[word]),
            ));
        }
        self.fix(
            remedy(
                "the white space in the options: two spaces in a row, a tab or a newline",
                "put exactly one space between options, and no other white space around them",
            ),
            &options,
        )
    }

    fn unquote_folders(&self) -> Fix {
        self.rewrite(
            remedy(
                "the quotes around the -I folders",
                "remove the quotes around the -I folders",
            ),
            |item| {
                item.include_folder()
                    .filter(|folder| !folder.contains(&b' '))
                    .map(|_| item.unquoted())
            },
        )
    }

    fn drop_dangling(&self) -> Fix {
        let options = self.options.retain(|index| !self.item(index).is_dangling());
        self.fix(
            remedy(
                "a dangling option",
                "remove the option that lacks its argument",
            ),
            &options,
        )
    }

    /// Spaces between tokens mean nothing, unless they keep two tokens apart.
    fn close_up_values(&self) -> Option<Fix> {
        let closed_up = |item: &Item| {
            let define = item.define()?;
            let value = define
                .value
                .filter(|value| value.contains(&b' ') || item.is_quoted())?;
            let tokens: Vec<_> = lex::significant(&value).map(|token| token.raw).collect();
            let tight = tokens.concat();
            let is_same = lex::significant(&tight).count() == tokens.len()
                && !tight.iter().any(|b| b" \"".contains(b));
            is_same.then(|| flag("-D", &[define.name.as_slice(), b"=", &tight].concat()))
        };
        let meant = self.as_meant();
        meant.options.items.iter().find_map(closed_up)?;
        Some(meant.rewrite(
            remedy(
                "the spaces or quotes in a -D value",
                "write the -D values without spaces or quotes",
            ),
            closed_up,
        ))
    }

    fn quote_spaces(&self) -> Vec<Fix> {
        let quote = |between: &'static str| {
            move |item: &Item| match item.define() {
                Some(define) => Some(flag(
                    "-D",
                    &[
                        define.name.as_slice(),
                        b"=",
                        &quoted_if_spaced(&define.value.filter(|v| v.contains(&b' '))?),
                    ]
                    .concat(),
                )),
                None => Some(flag(
                    between,
                    &quoted_if_spaced(&item.include_folder().filter(|f| f.contains(&b' '))?),
                )),
            }
        };
        let meant = self.as_meant();
        vec![
            meant.rewrite(
                remedy(
                    UNQUOTED_SPACE,
                    "put quotes around the values and folders that have a space in them",
                ),
                quote("-I "),
            ),
            meant.rewrite(
                remedy(
                    UNQUOTED_SPACE,
                    "put quotes around those folders, with no space after the -I",
                ),
                quote("-I"),
            ),
        ]
    }

    fn decimal_points(&self) -> Option<Fix> {
        let pointed = |item: &Item| {
            let value = item.define()?.value?;
            let number = value.replace(",", ".");
            let number = number.trim_with(|c| "()-+".contains(c));
            let is_number = matches!(lex::tokens(number).collect::<Vec<_>>()[..], [token] if token.kind == Kind::Number);
            (is_number && number.find_iter(".").count() == 1)
                .then(|| item.text.replace(",", ".").into())
        };
        Some(self.rewrite(
            remedy(
                "a decimal comma in a -D value",
                "write numbers with a decimal point, not a comma, whatever the locale",
            ),
            pointed,
        ))
    }

    /// For headers that were found where the options do not point.
    fn point_at_headers(&self) -> Option<Fix> {
        let unit = self.unit()?;
        let (style, directory) = (unit.includes.style, &unit.includes.working_directory);
        let mut folders = BTreeSet::new();
        for name in unit.reachable().missing {
            folders.extend(
                unit.includes
                    .headers
                    .iter()
                    .find_map(|header| style.folder_holding(&header.path, &name)),
            );
        }
        let mut options = self.options.clone();
        let mut added = Vec::new();
        for folder in &folders {
            let inside = style.join(directory, b"");
            let folder = if folder == directory {
                b"."
            } else {
                folder.strip_prefix(inside.as_slice()).unwrap_or(folder)
            };
            let text = flag("-I ", &quoted_if_spaced(folder));
            added.push(text.to_string());
            // An option that names the end of that folder's path was meant to be this one.
            let was_meant = |item: &&mut Item| {
                item.include_folder()
                    .is_some_and(|old| style.folder_holding(folder, &old).is_some())
            };
            match options.items.iter_mut().find(was_meant) {
                Some(item) => item.text = text,
                None => options.push(text),
            }
        }
        Some(self.fix(
            remedy(
                "a header that is not where the options point",
                format!("use {}, which is where the header is", added.join(" ")),
            ),
            &options,
        ))
    }

    /// For drivers that take no space in a folder's name, quoted or not.
    fn rename_folders(&self) -> Option<Fix> {
        let meant = self.as_meant();
        let spaced: Vec<BString> = meant
            .options
            .include_folders()
            .filter(|folder| folder.contains(&b' '))
            .collect();
        spaced.first()?;
        let mut fix = meant.rewrite(
            remedy("the space in the name of an -I folder", "move the headers to a folder with no space in its path, and name it without quotes"),
            |item| Some(flag("-I", &item.include_folder()?.replace(" ", "_"))),
        );
        for header in &mut fix.program.units.get_mut(self.index)?.includes.headers {
            for name in spaced
                .iter()
                .flat_map(|folder| folder.split(|byte| b"/\\".contains(byte)))
                .filter(|name| name.contains(&b' '))
            {
                header.path = header.path.replace(name, name.replace(" ", "_")).into();
            }
        }
        Some(fix)
    }
}
