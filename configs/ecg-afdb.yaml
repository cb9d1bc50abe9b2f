# The ECG study on the 63 records that the paper probably used: nsrdb, afdb and vfdb.
version: 2
extends: ecg
dataset:
  atrial: afdb
  window: episodes # most afdb records show no fibrillation in their first 20 minutes
