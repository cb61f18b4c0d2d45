"""Special functions, as ufuncs with the names and type rules of `scipy.special`."""

from xp_cuda.special._ufunc import SpecialUfunc as _Special

# fmt: off
__all__ = [
    "beta", "betainc", "betaincc", "betaln", "chdtr", "chdtrc", "digamma", "entr", "erf", "erfc",
    "erfcinv", "erfcx", "erfinv", "expit", "fdtr", "fdtrc", "gamma", "gammainc", "gammaincc",
    "gammaln", "gammasgn", "i0", "i0e", "i1", "i1e", "j0", "j1", "k0", "k0e", "k1", "k1e",
    "log_expit", "log_ndtr", "logit", "ndtr", "ndtri", "psi", "rel_entr", "rgamma", "stdtr",
    "xlog1py", "xlogy", "y0", "y1",
]
# fmt: on

erf = _Special("erf", 1, "The error function")
erfc = _Special("erfc", 1, "1 - erf(x)")
erfcx = _Special("erfcx", 1, "exp(x**2) * erfc(x)")
erfinv = _Special("erfinv", 1, "The inverse of erf")
erfcinv = _Special("erfcinv", 1, "The inverse of erfc")
ndtr = _Special("ndtr", 1, "The standard normal distribution function")
log_ndtr = _Special("log_ndtr", 1, "log(ndtr(x))")
ndtri = _Special("ndtri", 1, "The inverse of ndtr")

gamma = _Special("gamma", 1, "The gamma function")
rgamma = _Special("rgamma", 1, "1 / gamma(x)")
gammaln = _Special("gammaln", 1, "log(abs(gamma(x)))")
gammasgn = _Special("gammasgn", 1, "The sign of gamma(x)")
digamma = psi = _Special("psi", 1, "The derivative of gammaln")
beta = _Special("beta", 2, "gamma(a) * gamma(b) / gamma(a + b)")
betaln = _Special("betaln", 2, "log(abs(beta(a, b)))")

gammainc = _Special("gammainc", 2, "The regularised lower incomplete gamma function P(a, x)")
gammaincc = _Special("gammaincc", 2, "1 - gammainc(a, x)")
betainc = _Special("betainc", 3, "The regularised incomplete beta function of (a, b, x)")
betaincc = _Special("betaincc", 3, "1 - betainc(a, b, x)")
stdtr = _Special("stdtr", 2, "Student's t distribution function of (df, t)")
chdtr = _Special("chdtr", 2, "The chi-square distribution function of (df, x)")
chdtrc = _Special("chdtrc", 2, "1 - chdtr(df, x)")
fdtr = _Special("fdtr", 3, "The F distribution function of (dfn, dfd, x)")
fdtrc = _Special("fdtrc", 3, "1 - fdtr(dfn, dfd, x)")

expit = _Special("expit", 1, "1 / (1 + exp(-x))")
logit = _Special("logit", 1, "log(x / (1 - x))", loops="df")
log_expit = _Special("log_expit", 1, "log(expit(x))")
entr = _Special("entr", 1, "-x * log(x)")
rel_entr = _Special("rel_entr", 2, "x * log(x / y)")
xlogy = _Special("xlogy", 2, "x * log(y), and 0 where x is 0")
xlog1py = _Special("xlog1py", 2, "x * log1p(y), and 0 where x is 0")

j0 = _Special("j0", 1, "The Bessel function of the first kind and order 0")
j1 = _Special("j1", 1, "The Bessel function of the first kind and order 1")
y0 = _Special("y0", 1, "The Bessel function of the second kind and order 0")
y1 = _Special("y1", 1, "The Bessel function of the second kind and order 1")
i0 = _Special("i0", 1, "The modified Bessel function of the first kind and order 0")
i1 = _Special("i1", 1, "The modified Bessel function of the first kind and order 1")
k0 = _Special("k0", 1, "The modified Bessel function of the second kind and order 0")
k1 = _Special("k1", 1, "The modified Bessel function of the second kind and order 1")
i0e = _Special("i0e", 1, "exp(-abs(x)) * i0(x)")
i1e = _Special("i1e", 1, "exp(-abs(x)) * i1(x)")
k0e = _Special("k0e", 1, "exp(x) * k0(x)")
k1e = _Special("k1e", 1, "exp(x) * k1(x)")
