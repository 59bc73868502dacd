package main

const allButSign = 1<<31 - 1

var elementwiseKernels = []kernel{
	pairwise("add", func(m *machine, x, y, _ vector) { m.do(add, y, x, y) }),
	pairwise("times", func(m *machine, x, y, _ vector) { m.do(mul, y, x, y) }),
	pairwise("keepPositive", func(m *machine, gate, x, zero vector) { keepPositive(m, x, gate, zero) }),
	{name: "scale", params: "dst, x *float32, factor float32, n int", body: func(m *machine) {
		dst, x, factor := m.arg("dst"), m.arg("x"), m.floatArg("factor")
		m.each("n", lanes, func(i word) { m.store(dst.at(i), m.result(mul, factor, m.loaded(x.at(i)))) })
	}},
	{name: "squares", params: "sums, x *float32, n int", body: func(m *machine) {
		x, sum := m.arg("x"), m.zeros()
		m.each("n", lanes, func(i word) {
			v := m.loaded(x.at(i))
			m.do(mulAdd, sum, v, v)
		})
		m.store(m.arg("sums").bytes(0), sum)
	}},
	{name: "nonzero", params: "x *float32, n int", result: true, body: func(m *machine) {
		x, size, found, done := m.arg("x"), m.filled(allButSign), m.number(1), m.newLabel("done")
		m.each("n", lanes, func(i word) { m.jumpIfAny(m.result(and, size, m.loaded(x.at(i))), done) })
		m.set(found, 0)
		m.label(done)
		m.storeParam(m.param("ret"), found)
	}},
	{name: "sgd", params: "param, grad, velocity *float32, n int, limit, rate, momentum, decay float32", body: func(m *machine) {
		param, grad, velocity, store := m.arg("param"), m.arg("grad"), m.arg("velocity"), flushing(m)
		rate, momentum, decay := m.floatArg("rate"), m.floatArg("momentum"), m.floatArg("decay")
		m.each("n", lanes, func(i word) {
			p := m.loaded(param.at(i))
			g := m.result(add, m.loaded(grad.at(i)), m.result(mul, decay, p))
			v := m.result(add, scaled(m, momentum, velocity.at(i)), g)
			store(velocity.at(i), v)
			store(param.at(i), m.result(sub, p, m.result(mul, rate, v)))
		})
	}},
	{name: "adam", params: "param, grad, mean, square *float32, n int, limit, beta1, gain1, beta2, gain2, rate, epsilon, keep float32", body: adam},
}

// pairwise is a kernel that stores what combine leaves in y.
func pairwise(name string, combine func(m *machine, x, y, zero vector)) kernel {
	return kernel{name: name, params: "dst, x, y *float32, n int", body: func(m *machine) {
		dst, x, y, zero := m.arg("dst"), m.arg("x"), m.arg("y"), m.zeros()
		m.each("n", lanes, func(i word) {
			v := m.loaded(y.at(i))
			combine(m, m.loaded(x.at(i)), v, zero)
			m.store(dst.at(i), v)
		})
	}}
}

func scaled(m *machine, factor vector, a address) vector {
	v := m.loaded(a)
	m.do(mul, v, factor, v)
	return v
}

// flushing returns a store that first zeroes the values smaller than the argument limit.
func flushing(m *machine) func(a address, x vector) {
	size, limit := m.filled(allButSign), m.floatArg("limit")
	return func(a address, x vector) {
		m.scope(func() {
			small := m.result(and, x, size)
			m.do(less, small, small, limit)
			m.do(andNot, x, x, small)
		})
		m.store(a, x)
	}
}

func adam(m *machine) {
	param, grad, means, squares, store := m.arg("param"), m.arg("grad"), m.arg("mean"), m.arg("square"), flushing(m)
	beta1, gain1, beta2, gain2 := m.floatArg("beta1"), m.floatArg("gain1"), m.floatArg("beta2"), m.floatArg("gain2")
	rate, epsilon, keep := m.floatArg("rate"), m.floatArg("epsilon"), m.floatArg("keep")
	m.each("n", lanes, func(i word) {
		g, mean, square := m.loaded(grad.at(i)), scaled(m, beta1, means.at(i)), scaled(m, beta2, squares.at(i))
		m.scope(func() { m.do(add, mean, mean, m.result(mul, gain1, g)) })
		m.scope(func() { m.do(add, square, square, m.result(mul, m.result(mul, gain2, g), g)) })
		store(means.at(i), mean)
		store(squares.at(i), square)
		m.do(sqrt, square, square, 0)
		m.do(add, square, square, epsilon)
		m.do(mul, mean, rate, mean)
		m.do(div, mean, mean, square)
		store(param.at(i), m.result(sub, scaled(m, keep, param.at(i)), mean))
	})
}
