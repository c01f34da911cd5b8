"""A user's components and priors as plain data, so that a saved fit can refit with them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from latentjets.mixtures import shapes
from latentjets.mixtures.counting import PARTICLES
from latentjets.stats.likelihood import Component
from latentjets.stats.parameters import Prior


@dataclass(frozen=True)
class StoredComponent:
    """One component of a fit.

    Attributes:
        name: Its name.
        priors: Its priors, or None if they are those of the particle's component of this name.
        peak_mass: Its mass in GeV, if `components.peak` made it.
        is_custom: Whether it holds a user's own code, which a file cannot.
    """

    name: str
    priors: dict[str, Prior] | None = None
    peak_mass: float | None = None
    is_custom: bool = False


@dataclass(frozen=True)
class StoredModel:
    """How a fit's model differs from the particle's own.

    Attributes:
        components: The user's components, or None for the particle's own.
        priors: The user's priors.
    """

    components: tuple[StoredComponent, ...] | None = None
    priors: dict[str, Prior] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        """Whether `build_components` can rebuild every component."""
        return not any(component.is_custom for component in self.components or ())

    def is_sound(self, particle: str) -> bool:
        """Whether every component that stands for one of the particle's own names one."""
        defaults = {component.name for component in PARTICLES[particle].components}
        return all(
            stored.is_custom or stored.peak_mass is not None or stored.name in defaults
            for stored in self.components or ()
        )

    def build_components(self, particle: str) -> list[Component] | None:
        """The user's components, or None if they are the particle's own or cannot be rebuilt."""
        if self.components is None or not self.is_complete:
            return None
        defaults = {component.name: component for component in PARTICLES[particle].components}
        components = []
        for stored in self.components:
            if stored.peak_mass is None:
                component = defaults[stored.name]
            else:
                component = Component(
                    stored.name, partial(shapes.log_peak, mass=stored.peak_mass), {}
                )
            components.append(replace(component, priors=stored.priors or component.priors))
        return components


def store_components(components: Sequence[Component], particle: str) -> tuple[StoredComponent, ...]:
    """What a file can hold of each of a user's components."""
    defaults = {component.name: component for component in PARTICLES[particle].components}

    def store(component: Component) -> StoredComponent:
        name, shape, default = component.name, component.shape, defaults.get(component.name)
        priors = {term: Prior(*prior) for term, prior in component.priors.items()}
        if default and replace(component, priors=default.priors) == default:
            return StoredComponent(name, None if priors == default.priors else priors)
        if (
            isinstance(shape, partial)
            and (shape.func, set(shape.keywords)) == (shapes.log_peak, {"mass"})
            and component == Component(name, shape, component.priors)
        ):
            return StoredComponent(name, priors, float(shape.keywords["mass"]))
        return StoredComponent(name, is_custom=True)

    return tuple(map(store, components))
