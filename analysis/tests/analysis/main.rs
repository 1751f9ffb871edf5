mod bearings;
mod run;
mod slices;
