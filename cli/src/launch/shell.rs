//! Setting a variable in each kind of shell.

use std::ffi::OsStr;

use clrr_analysis::quote;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Shell {
    /// sh, bash and zsh
    #[cfg_attr(unix, default)]
    Sh,
    /// PowerShell
    #[cfg_attr(windows, default)]
    Powershell,
    /// A batch file for cmd
    Cmd,
}

impl Shell {
    pub fn assignment(self, name: &str, value: &OsStr) -> String {
        let text = value.to_string_lossy();
        match self {
            Shell::Sh => format!("export {name}={}", quote::sh(value.as_encoded_bytes())),
            Shell::Powershell => format!("$env:{name} = \"{}\"", for_powershell(&text)),
            Shell::Cmd => format!("set \"{name}={}\"", text.replace('%', "%%")),
        }
    }
}

/// Only ASCII is safe, as PowerShell reads a program's output in the console's code page.
fn for_powershell(text: &str) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into()) {
        Some(special @ ('"' | '$' | '`')) => format!("`{special}"),
        Some(plain @ ' '..='~') => plain.into(),
        _ => format!("$([char]{unit})"),
    };
    text.encode_utf16().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_text_in_each_shell() {
        let line = |shell: Shell| shell.assignment("T", r"C:\Zoë's $5 & 9%".as_ref());
        assert_eq!(line(Shell::Sh), r"export T='C:\Zoë'\''s $5 & 9%'");
        assert_eq!(
            line(Shell::Powershell),
            r#"$env:T = "C:\Zo$([char]235)'s `$5 & 9%""#
        );
        assert_eq!(line(Shell::Cmd), r#"set "T=C:\Zoë's $5 & 9%%""#);
    }
}
