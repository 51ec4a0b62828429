rocprofiler-sdk:
  counters:
    - name: A
      description: derived
      definitions:
        - architectures: [gfx942]
          expression: 100*reduce(select(B,[DIMENSION_XCC=[0]]),sum)/(accumulate(B,HIGH_RES)+1)
    - name: B
      description: basic
      definitions:
        - {architectures: [gfx942], block: SQ, event: 4}
