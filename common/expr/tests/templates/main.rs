mod bash;
mod python;
mod support;
mod text;
