mod bash;
mod checks;
mod expressions;
mod macros;
mod python;
mod support;
mod text;
