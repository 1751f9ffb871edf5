mod damage;
mod forge;
mod forged;
mod round_trip;
mod sample;
