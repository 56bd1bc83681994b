/* surefoot-sas model 1
about      Porod's law for sharp interfaces
shape      curve
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) { return 1 / square(square(q)); }
