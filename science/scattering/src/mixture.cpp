// Sums and products of models. Their parameters are named as sasmodels names them.
#include <algorithm>

#include "common/suggest.hpp"
#include "component.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

using Product = std::vector<std::shared_ptr<const ModelState>>;

std::vector<Product> products_in(const std::shared_ptr<const ModelState>& model) {
  std::vector<Product> products;
  for (const Summand& summand : summands_of(model)) {
    Product& product = products.emplace_back();
    for (const Factor& factor : summand.factors) product.push_back(factor.model);
  }
  return products;
}

/// Each factor's letter. The products of several get theirs first.
std::vector<std::string> letters_for(const std::vector<Product>& products) {
  std::vector<std::string> letters(products.size());
  char next = 'A';
  for (const bool is_single : {false, true}) {
    for (std::size_t i = 0; i < products.size(); ++i) {
      if ((products[i].size() == 1) != is_single) continue;
      while (letters[i].size() < products[i].size()) {
        if (next > 'Z') reject("a sum or a product may have 26 models at most");
        letters[i] += next++;
      }
    }
  }
  return letters;
}

std::shared_ptr<const ModelState> mixture_of(const std::vector<Product>& products) {
  auto mixture = std::make_shared<ModelState>();
  ModelTable& table = mixture->table;
  table.parameters = level_parameters(false);
  const std::vector<std::string> letters = letters_for(products);
  for (std::size_t i = 0; i < products.size(); ++i) {
    Summand& summand = mixture->summands.emplace_back();
    if (products.size() > 1) {
      summand.scale = table.parameters.size();
      table.parameters.push_back({letters[i] + "_scale", "", 1, -unbounded, unbounded,
                                  Parameter::Kind::plain, "This term's factor"});
    }
    for (std::size_t j = 0; j < products[i].size(); ++j) {
      const ModelTable& own = products[i][j]->table;
      const std::string joint = j > 0 ? "*" : i > 0 ? "+" : "";
      table.name += joint + own.name;
      table.description += (joint.empty() ? "" : " " + joint + " ") + own.description;
      if (own.shape != Shape::structure) table.shape = std::max(table.shape, own.shape);
      summand.factors.push_back({products[i][j], table.parameters.size()});
      for (Parameter parameter : std::span(own.parameters).subspan(ModelState::first_of_form)) {
        parameter.name.insert(0, {letters[i][j], '_'});
        table.parameters.push_back(std::move(parameter));
      }
    }
  }
  return mixture;
}

}  // namespace

std::vector<Summand> summands_of(const std::shared_ptr<const ModelState>& model) {
  if (!model->summands.empty()) return model->summands;
  return {{.factors = {{model, ModelState::first_of_form}}}};
}

std::vector<const Component*> components_of(const Model& model) {
  std::vector<const Component*> components;
  for (const Summand& summand : summands_of(model.state())) {
    for (const Factor& factor : summand.factors) {
      components.push_back(factor.model->form.get());
      if (factor.model->structure) components.push_back(factor.model->structure.get());
    }
  }
  return components;
}

Model Model::operator+(const Model& other) const {
  std::vector<Product> products = products_in(state_);
  std::ranges::move(products_in(other.state_), std::back_inserter(products));
  return Model(mixture_of(products));
}

Model Model::operator*(const Model& other) const {
  Product product;
  for (const Model* model : {this, &other}) {
    const std::vector<Product> own = products_in(model->state_);
    if (own.size() > 1) {
      reject(science::in_quotes(model->name()) +
             " is a sum, so it cannot be a factor: multiply it out, and tie the copies");
    }
    product.insert(product.end(), own[0].begin(), own[0].end());
  }
  return Model(mixture_of({product}));
}

}  // namespace surefoot::scattering
