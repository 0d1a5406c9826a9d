// PLACEHOLDER
#![allow(unused)]
use crate::{Delivery, Message, Result};
use iruka_model::credential::Endpoint;
use iruka_model::event::{Begin, Positions, Reading};
pub fn check(endpoint: &Endpoint) -> Result<()> {
    Ok(())
}
pub async fn probe(endpoint: &Endpoint) -> Result<String> {
    todo!()
}
pub struct Publisher;
impl Publisher {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        todo!()
    }
    pub async fn send(&self, message: &Message<'_>) -> Result<Delivery> {
        todo!()
    }
}
pub struct Reader;
impl Reader {
    pub async fn open(endpoint: &Endpoint, stream: &str, begin: Begin) -> Result<Self> {
        todo!()
    }
    pub async fn read(&mut self, most: usize) -> Result<Vec<Reading>> {
        todo!()
    }
    pub async fn ends(&mut self) -> Result<Positions> {
        todo!()
    }
}
