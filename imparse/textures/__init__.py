"""Every model of texture: filters, their histograms and samplers, and textons (Zhu and Wu, sections 3.4, 3.5 and 4.2)."""
