//! The compiler flags and plugin options that one batch is built with.

use fastrand::Rng;
use lanejam_formats::OPTIONS_VARIABLE;

use crate::ast::Language;
use crate::dice::Dice;

#[derive(Clone, Debug)]
pub struct Configuration {
    pub language: Language,
    pub level: &'static str,
    pub target: &'static [&'static str],
    pub wraps: bool,
    pub lto: Option<&'static str>,
    /// The plugin's option string.
    pub options: String,
}

impl Configuration {
    /// Draws only targets that this processor can run.
    pub fn draw(mut rng: Rng, language: Language) -> Configuration {
        const V3: &[&str] = &["-march=x86-64-v3"];
        const V4: &[&str] = &["-march=x86-64-v4"];
        const V4_WIDE: &[&str] = &["-march=x86-64-v4", "-mprefer-vector-width=512"];
        const VBMI2: &[&str] = &["-march=icelake-server"];
        const VBMI2_WIDE: &[&str] = &["-march=icelake-server", "-mprefer-vector-width=512", "-mtune=znver4"];
        let target = match rng.pick(&[&[], &[], V3, V3, V3, V3, V4, V4_WIDE, VBMI2, VBMI2_WIDE]) {
            _ if !is_x86_feature_detected!("avx2") => &[],
            V4 | V4_WIDE | VBMI2 | VBMI2_WIDE if !is_x86_feature_detected!("avx512vl") => V3,
            VBMI2 | VBMI2_WIDE if !is_x86_feature_detected!("avx512vbmi2") => V4,
            target => target,
        };
        let (width, jam) = (1 << rng.u32(1..=6), rng.u32(2..=8));
        let options = match rng.u32(..10) {
            ..3 => String::new(),
            3..6 => "force".to_owned(),
            6 => format!("force;width={width}"),
            7 => format!("force;jam={jam}"),
            _ => format!("force;width={width};jam={jam}"),
        };
        let lto = (language == Language::C && rng.chance(12)).then(|| rng.pick(&["-flto", "-flto=thin"]));
        Configuration { language, level: rng.pick(&["-O2", "-O3"]), target, wraps: rng.chance(20), lto, options }
    }

    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![self.level];
        for &flag in self.target {
            // flang's driver drops this flag with a warning, although its front end knows it.
            if self.language == Language::Fortran && flag.starts_with("-mprefer-vector-width") {
                flags.push("-Xflang");
            }
            flags.push(flag);
        }
        flags.extend(self.wraps.then_some("-fwrapv"));
        flags.extend(self.lto);
        flags.into_iter().map(str::to_owned).collect()
    }

    /// The plugin's options, as a shell would set them.
    pub fn environment(&self) -> String {
        format!("{OPTIONS_VARIABLE}='{}'", self.options)
    }
}
