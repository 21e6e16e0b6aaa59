usage:
  mandatory-flags:
    desc: Install the `beamsight` package beside Snakemake first; the jobs run with that Python.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
