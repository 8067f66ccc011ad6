"""The works that a methods paragraph may cite. Naming one by its key puts it in the report's references."""

REFERENCES = {
    "Friedman 2001": "Friedman JH (2001). Greedy function approximation: a gradient boosting machine. "
    "Annals of Statistics 29:1189–1232.",
    "Gleason et al. 1994": "Gleason ML et al. (1994). Plant Disease 78:1011.",
    "Kaundal et al. 2006": "Kaundal R, Kapoor AS, Raghava GPS (2006). Machine learning techniques in disease "
    "forecasting: a case study on rice blast prediction. BMC Bioinformatics 7:485.",
    "Kottaridi et al. 2023": "Kottaridi K et al. (2023). Comparative analysis of machine learning "
    "classification algorithms for predicting olive anthracnose disease. Preprints.org, 2 August 2023.",
    "Lei et al. 2018": "Lei J, G'Sell M, Rinaldo A, Tibshirani RJ, Wasserman L (2018). Distribution-free "
    "predictive inference for regression. Journal of the American Statistical Association 113:1094–1111.",
    "Nash and Sutcliffe 1970": "Nash JE, Sutcliffe JV (1970). River flow forecasting through conceptual "
    "models part I: a discussion of principles. Journal of Hydrology 10:282–290.",
    "Ojala and Garriga 2010": "Ojala M, Garriga GC (2010). Permutation tests for studying classifier "
    "performance. Journal of Machine Learning Research 11:1833–1863.",
    "Varma and Simon 2006": "Varma S, Simon R (2006). Bias in error estimation when using cross-validation "
    "for model selection. BMC Bioinformatics 7:91.",
    "Wang et al. 2019": "Wang H et al. (2019). Improving the performance of vegetable leaf wetness duration "
    "models in greenhouses using decision tree learning. Water 11:158.",
}
